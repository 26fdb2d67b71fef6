#include <spdlog/spdlog.h>

#include "iganet/base/text.h"
#include "iganet/io/config/sections.h"
#include "iganet/model/activation.h"
#include "iganet/train/loss.h"
#include "iganet/train/optimiser.h"

namespace iganet {
namespace {

constexpr std::int64_t largest_count = std::int64_t{1} << 53;

using Readers = std::map<std::string, std::function<void(const Node&)>>;

void read_members(const Node& node, const Readers& readers) {
    node.allow_keys(keys_of(readers));
    for (const auto& [key, member] : node.members()) {
        readers.at(key)(member);
    }
}

int count_up_to(const Node& node, int most) { return static_cast<int>(node.whole_number(1, most)); }

} // namespace

ModelSettings read_model_section(const Node& node) {
    ModelSettings model;
    read_members(
        node, {
                  {"type", [&](const Node& n) { model.type = n.choice(keys_of(network_types())); }},
                  {"width", [&](const Node& n) { model.width = count_up_to(n, 8192); }},
                  {"depth", [&](const Node& n) { model.depth = count_up_to(n, 64); }},
                  {"activation",
                   [&](const Node& n) { model.activation = n.choice(keys_of(activations())); }},
              });
    return model;
}

TrainingSettings read_training_section(const Node& node) {
    TrainingSettings training;
    const auto read_precision = [&](const Node& n) {
        std::vector<std::string> names = keys_of(precisions_by_name());
        names.emplace_back("auto");
        if (const std::string name = n.choice(names); name != "auto") {
            training.precision = precisions_by_name().at(name);
        }
    };
    const auto read_interval = [&](const Node& n) {
        if (parse_number(n.text())) {
            training.checkpoint_steps = n.whole_number(1, largest_count);
        } else {
            training.checkpoint_seconds = n.duration();
        }
    };
    read_members(
        node,
        {
            {"steps", [&](const Node& n) { training.steps = n.whole_number(1, largest_count); }},
            {"max_time", [&](const Node& n) { training.max_seconds = n.duration(); }},
            {"target_error", [&](const Node& n) { training.target_error = n.positive_number(); }},
            {"batch",
             [&](const Node& n) {
                 training.batch = count_up_to(n, TrainingSettings::largest_batch);
             }},
            {"seed", [&](const Node& n) { training.seed = n.whole_number(0, largest_count); }},
            {"loss", [&](const Node& n) { training.loss = n.choice(keys_of(loss_types())); }},
            {"optimizer",
             [&](const Node& n) { training.optimizer = n.choice(keys_of(optimiser_types())); }},
            {"precision", read_precision},
            {"learning_rate", [&](const Node& n) { training.learning_rate = n.positive_number(); }},
            {"correction_steps",
             [&](const Node& n) {
                 training.correction_steps =
                     count_up_to(n, TrainingSettings::most_correction_steps);
             }},
            {"validation_cases",
             [&](const Node& n) { training.validation_cases = count_up_to(n, 1'000'000); }},
            {"checkpoint_every", read_interval},
        });
    if (training.optimizer == "lbfgs") {
        if (training.precision.value_or(Precision::float64) != Precision::float64) {
            spdlog::warn(
                "training.precision: L-BFGS stalls early in less than float64, so it runs in that");
        }
        training.precision = Precision::float64;
    }
    return training;
}

} // namespace iganet
