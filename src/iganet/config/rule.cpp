#include "iganet/config/rule.h"

#include <algorithm>
#include <stdexcept>

namespace iganet::rules {
namespace {

const Key& key_named(const Rule& rule, std::string_view name) {
    const auto found = std::ranges::find(rule.keys, name, &Key::name);
    if (found == rule.keys.end()) {
        throw std::logic_error("the rules of a config lack the key " + std::string(name));
    }
    return *found;
}

const Rule* find_part(const Rule& rule, Rule::Kind kind) {
    const Rule* found = rule.kind == kind ? &rule : nullptr;
    for (const Rule& part : rule.parts) {
        found = found != nullptr ? found : find_part(part, kind);
    }
    return found;
}

template <class Test> std::vector<std::string> names_where(const Rule& rule, const Test& test) {
    std::vector<std::string> names;
    for (const Key& key : rule.keys) {
        if (test(key)) {
            names.push_back(key.name);
        }
    }
    return names;
}

} // namespace

const Rule& Rule::of(std::string_view key) const { return key_named(*this, key).rule; }

const Rule& Rule::part(Kind wanted) const {
    const Rule* found = find_part(*this, wanted);
    if (found == nullptr) {
        throw std::logic_error(
            "a rule of a config is of another kind than its reader takes it for");
    }
    return *found;
}

std::vector<std::string> Rule::names() const {
    return names_where(*this, [](const Key&) { return true; });
}

std::vector<std::string> Rule::leading_names() const {
    return names_where(*this,
                       [](const Key& key) { return key.presence == Key::Presence::leading; });
}

std::vector<std::string> Rule::names_beside(const std::string& leader) const {
    return names_where(*this, [&](const Key& key) { return key.goes_with(leader); });
}

bool Key::goes_with(const std::string& leader) const {
    return presence == Presence::leading
               ? name == leader
               : leaders.empty() || std::ranges::count(leaders, leader) > 0;
}

Section::Section(Node node, const Rule& rule) : node_(std::move(node)), rule_(&rule) {
    node_.allow_keys(rule.names());
}

std::string Section::leader() const {
    std::string name = node_.one_of(rule_->leading_names());
    node_.allow_keys(rule_->names_beside(name));
    return name;
}

std::optional<Node> Section::find(const std::string& key) const {
    return key_named(*rule_, key).presence == Key::Presence::required ? node_.at(key)
                                                                      : node_.find(key);
}

std::optional<double> Section::number(const std::string& key) const {
    const auto given = find(key);
    if (!given) {
        return std::nullopt;
    }
    switch (rule_->of(key).kind) {
    case Rule::Kind::positive_number: return given->positive_number();
    case Rule::Kind::duration: return given->duration();
    default: return given->number();
    }
}

std::optional<std::int64_t> Section::whole_number(const std::string& key) const {
    const Rule& rule = rule_->of(key).part(Rule::Kind::whole_number);
    const auto given = find(key);
    return given ? std::optional(given->whole_number(rule.low, rule.high)) : std::nullopt;
}

std::optional<std::string> Section::word(const std::string& key) const {
    const auto given = find(key);
    return given ? std::optional(given->choice(rule_->of(key).words)) : std::nullopt;
}

Rule plain(Rule::Kind kind) { return {.kind = kind}; }

Rule whole_numbers(std::int64_t low, std::int64_t high) {
    return {.kind = Rule::Kind::whole_number, .low = low, .high = high};
}

Rule one_word_of(std::vector<std::string> words) {
    return {.kind = Rule::Kind::word, .words = std::move(words)};
}

Rule list_of(Rule item, std::int64_t least, std::int64_t most) {
    return {.kind = Rule::Kind::list, .low = least, .high = most, .parts = {std::move(item)}};
}

Rule named(Rule member, std::int64_t least, std::int64_t most) {
    return {.kind = Rule::Kind::named, .low = least, .high = most, .parts = {std::move(member)}};
}

Rule object_with(std::vector<Key> keys) {
    return {.kind = Rule::Kind::object, .keys = std::move(keys)};
}

Rule either(std::vector<Rule> parts) {
    return {.kind = Rule::Kind::any_of, .parts = std::move(parts)};
}

Rule one_or_more(const Rule& item, std::int64_t least, std::int64_t most) {
    return either({list_of(item, least, most), item});
}

} // namespace iganet::rules
