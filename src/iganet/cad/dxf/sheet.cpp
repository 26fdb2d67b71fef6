#include "iganet/cad/dxf/sheet.h"

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/limits.h"
#include "iganet/base/text.h"
#include "iganet/cad/dxf/shapes.h"

namespace iganet::dxf {
namespace {

bool names_any(const std::vector<std::string>& names, const std::string& name) {
    return std::ranges::any_of(
        names, [&](const std::string& one) { return lower_case(trim(one)) == lower_case(name); });
}

/// Only the whole name counts, but for a "(ISO)" behind it: "centre hole" is part of the part.
bool is_annotation_layer(const std::string& name) {
    static const std::set<std::string, std::less<>> known = {
        "annotation", "bend",       "bendextent", "bendline",     "centerline",
        "centermark", "centreline", "centremark", "construction", "constructionline",
        "defpoint",   "dim",        "dimension",  "format",       "hatch",
        "hatching",   "note",       "text",       "title",        "titleblock"};
    std::string word = lower_case(name.substr(0, name.find('(')));
    std::erase_if(word, [](char c) { return c == ' ' || c == '_' || c == '-'; });
    if (word.ends_with('s')) {
        word.pop_back();
    }
    return known.contains(word);
}

/// Old files keep dimensions, hatches and tables in such blocks, and SolidWorks its symbols.
bool is_annotation_block(const std::string& key) {
    return std::ranges::any_of(
        std::array{"*d", "*x", "*t", "sw_centermark", "sw_note", "sw_table", "sw_sfsymbol"},
        [&](const char* start) { return key.starts_with(start); });
}

class SheetReader {
public:
    SheetReader(std::string_view text, const DxfOptions& options)
        : records_(read_records(text)), options_(options) {}

    Sheet read() {
        add(read_sections(), {});
        for (const std::string& name : options_.layers) {
            if (!names_any(sheet_.layers, std::string(trim(name)))) {
                throw InputError(
                    fmt::format("it has no layer \"{}\"{}", name, suggestion(name, sheet_.layers)));
            }
        }
        return std::move(sheet_);
    }

private:
    struct Layer {
        bool is_frozen = false;
        bool is_off = false;
        bool is_dashed = false;
        bool is_named = false; ///< by the config, which overrules how it looks
        std::string why_skipped;
    };
    struct Block {
        const Record* header = nullptr;
        std::span<const Record> entities;
    };
    /// What an INSERT hands down.
    struct Context {
        Affine map;
        std::optional<int> layer;
        bool is_dashed = false;
        int depth = 0;
    };

    /// Notes the header, the tables and the blocks, and returns the entities.
    std::span<const Record> read_sections() {
        std::optional<std::span<const Record>> entities;
        const Record* section = nullptr;
        const Record* block = nullptr;
        std::vector<const Record*> layers;
        for (const Record& record : records_) {
            if (record.type == "SECTION") {
                section = &record;
                read_header(record);
            } else if (record.type == "ENDSEC" && section != nullptr) {
                if (lower_case(section->name(2)) == "entities") {
                    entities.emplace(section + 1, &record);
                }
                section = nullptr;
            } else if (record.type == "BLOCK") {
                block = &record;
            } else if (record.type == "ENDBLK" && block != nullptr) {
                blocks_[lower_case(block->name(2))] = {block, {block + 1, &record}};
            } else if (record.type == "LTYPE") {
                dashes_[lower_case(record.name(2))] = record.whole(73) > 1;
            } else if (record.type == "LAYER") {
                layers.push_back(&record);
            }
        }
        if (!entities) {
            throw InputError("it has no whole ENTITIES section; is the file cut short?");
        }
        for (const Record* record : layers) {
            Layer& layer = layers_[layer_named(record->name(2, "0"))];
            layer.is_frozen = record->has_flag(1);
            layer.is_off = record->whole(62) < 0;
            layer.is_dashed = is_dashed(lower_case(record->name(6)));
        }
        return *entities;
    }

    void read_header(const Record& section) {
        for (int i = 0; i + 1 < count(section.groups); ++i) {
            if (section.groups[i].value == "$INSUNITS") {
                sheet_.units =
                    static_cast<int>(std::clamp(section.groups[i + 1].number(), 0., 99.));
            }
        }
    }

    [[nodiscard]] bool is_dashed(const std::string& linetype) const {
        if (const auto found = dashes_.find(linetype); found != dashes_.end()) {
            return found->second;
        }
        return std::ranges::any_of(
            std::array{"center", "dash", "divide", "dot", "hidden", "phantom"},
            [&](const char* start) { return linetype.starts_with(start); });
    }

    int layer_named(const std::string& name) {
        const auto [found, is_new] = layer_numbers_.try_emplace(lower_case(name), count(layers_));
        if (is_new) {
            limits::require(count(layers_) + 1, limits::dxf_layers, "layers");
            const bool is_listed = names_any(options_.layers, name);
            Layer layer{.is_named = is_listed || names_any(options_.regions, name)};
            if (!options_.layers.empty() && !is_listed) {
                layer.why_skipped = "on other layers";
            } else if (!layer.is_named && is_annotation_layer(name)) {
                layer.why_skipped = fmt::format("on the layer \"{}\"", name);
            }
            if (names_any(options_.regions, name)) {
                sheet_.region_layers.insert(found->second);
            }
            layers_.push_back(layer);
            sheet_.layers.push_back(name);
        }
        return found->second;
    }

    void add(std::span<const Record> entities, const Context& context) {
        for (int i = 0; i < count(entities); ++i) {
            const Record& entity = entities[i];
            const int weight = 1 + count(entity.groups) / 16;
            spend(weight);
            if (entity.type != "VERTEX" && entity.type != "SEQEND") {
                add_entity(entities.subspan(i), context);
            }
        }
    }

    void add_entity(std::span<const Record> records, const Context& outer) {
        const Record& entity = records.front();
        const std::string name = entity.name(8, "0");
        const int number = name == "0" && outer.layer ? *outer.layer : layer_named(name);
        const Layer layer = layers_[number];
        const std::string linetype = lower_case(entity.name(6, "bylayer"));
        const bool dashed = linetype == "bylayer"   ? layer.is_dashed && !layer.is_named
                            : linetype == "byblock" ? outer.is_dashed
                                                    : is_dashed(linetype);
        const bool is_insert = entity.type == "INSERT";
        std::string why;
        if (entity.whole(67) == 1 && outer.depth == 0) {
            why = "in paper space";
        } else if (!is_insert && !is_curve(entity)) {
            why = entity.type;
            if (why == "TEXT" || why == "MTEXT" || why == "ATTRIB") {
                sheet_.texts.push_back(outer.map.point(point_of(entity, 10)));
            }
        } else if (entity.whole(60) == 1) {
            why = "invisible";
        } else if (!layer.is_named && (layer.is_frozen || (layer.is_off && !is_insert))) {
            why = fmt::format("on the hidden layer \"{}\"", sheet_.layers[number]);
        } else if (is_insert) {
            insert(entity, {outer.map, number, dashed, outer.depth + 1});
        } else if (!layer.why_skipped.empty()) {
            why = layer.why_skipped;
        } else if (dashed && !sheet_.region_layers.contains(number)) {
            why = "dashed (centre, hidden or construction lines)";
        } else {
            add_curve(records, outer.map, number);
        }
        if (!why.empty()) {
            ++sheet_.skipped[why];
        }
    }

    void add_curve(std::span<const Record> records, const Affine& map, int layer) {
        const Record& entity = records.front();
        for (const Segment& segment :
             at_place(fmt::format("the {} at line {}", entity.type, entity.line),
                      [&] { return segments_of(records); })) {
            points_ += count(segment.points);
            limits::require(points_, limits::dxf_points, "or more points in its curves");
            sheet_.segments.push_back(segment.mapped(map));
            sheet_.layer_of.push_back(layer);
            for (const Xy point : sheet_.segments.back().points) {
                if (!(std::abs(point) < 1e60)) {
                    throw InputError(
                        fmt::format("the {} at line {} is too large", entity.type, entity.line));
                }
            }
        }
    }

    void insert(const Record& entity, Context context) {
        const std::string name = entity.name(2);
        const std::string place = fmt::format("the INSERT of \"{}\" at line {}", name, entity.line);
        if (is_annotation_block(lower_case(name))) {
            ++sheet_.skipped["blocks of annotations"];
            return;
        }
        const auto found = blocks_.find(lower_case(name));
        if (found == blocks_.end()) {
            throw InputError(place + ": the file lacks that block");
        }
        const Block& block = found->second;
        if (block.header->has_flag(4) && block.entities.empty()) {
            throw InputError(place + ": that block is in another file; bind it to the drawing");
        }
        if (context.depth > limits::file_nesting) {
            throw InputError(fmt::format("{}: the block holds itself, or lies over {} blocks deep",
                                         place, limits::file_nesting));
        }
        const Xy turn = std::polar(1.0, entity.number(50) * full_turn / 360);
        const Affine placed = context.map.after(at_place(place, [&] { return plane_of(entity); }))
                                  .after({point_of(entity, 10), turn, turn * Xy(0, 1)});
        const Affine scaled = Affine{{}, entity.number(41, 1), {0, entity.number(42, 1)}}.after(
            {-point_of(*block.header, 10)});
        const Xy spacing(entity.number(44), entity.number(45));
        const int columns = std::max(1, entity.whole(70));
        const int rows = std::max(1, entity.whole(71));
        spend(static_cast<double>(rows) * columns);
        for (int row = 0; row < rows; ++row) {
            for (int column = 0; column < columns; ++column) {
                context.map =
                    placed.after({{column * spacing.real(), row * spacing.imag()}}).after(scaled);
                add(block.entities, context);
            }
        }
    }

    /// A few nested arrays make more entities than could ever be read.
    void spend(double entities) {
        entities_ += entities;
        limits::require(entities_, limits::dxf_entities, "or more entities with those of blocks");
    }

    std::vector<Record> records_;
    const DxfOptions& options_;
    std::map<std::string, Block> blocks_; ///< these three by names in lower case
    std::map<std::string, bool> dashes_;
    std::map<std::string, int> layer_numbers_;
    std::vector<Layer> layers_;
    double entities_ = 0;
    int points_ = 0;
    Sheet sheet_;
};

} // namespace

std::string Sheet::describe_skipped() const {
    std::vector<std::string> pieces;
    for (const auto& [what, number] : skipped) {
        if (pieces.size() == 20) {
            pieces.emplace_back("and more");
            break;
        }
        pieces.push_back(fmt::format("{} {}", number, what));
    }
    return pieces.empty() ? "" : "skipped " + join(pieces);
}

Sheet read_sheet(std::string_view text, const DxfOptions& options) {
    return SheetReader(text, options).read();
}

} // namespace iganet::dxf
