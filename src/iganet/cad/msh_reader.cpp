#include <set>
#include <unordered_map>

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/limits.h"
#include "iganet/base/text.h"
#include "iganet/base/text_lines.h"
#include "iganet/cad/mesh_limits.h"
#include "iganet/cad/msh.h"
#include "iganet/cad/msh_cursor.h"

namespace iganet {
namespace {

class MshReader {
public:
    explicit MshReader(std::string_view bytes) : in_(bytes) {}

    ElementMesh read(MeshNotes& notes) {
        try {
            while (!in_.at_end()) {
                read_section(trim(in_.line()));
            }
        } catch (const InputError& error) {
            throw InputError(fmt::format("{}: {}", in_.place(), error.what()));
        }
        return finished(notes);
    }

private:
    struct Entity {
        int tag = 0; ///< of the model, if this is a part of a partitioned one
        std::vector<int> groups;
        bool is_cut = false; ///< whether it only separates partitions
    };

    void read_section(std::string_view title) {
        const std::string end = "$End" + std::string(title.substr(title.empty() ? 0 : 1));
        if (title == "$MeshFormat") {
            read_format();
        } else if (!title.starts_with('$') || version_ == 0) {
            return;
        } else if (title == "$PhysicalNames") {
            read_names();
        } else if (version_ == 4 && (title == "$Entities" || title == "$PartitionedEntities")) {
            read_entities(title != "$Entities");
        } else if (title == "$Nodes" || title == "$ParametricNodes") {
            version_ == 4 ? read_node_blocks() : read_node_list(title != "$Nodes");
        } else if (title == "$Elements") {
            version_ == 4 ? read_element_blocks() : read_element_list();
        } else {
            in_.skip_past(end);
            return;
        }
        if (in_.word() != end) {
            throw InputError(fmt::format("{} has more than it announces, or no {}", title, end));
        }
    }

    void read_format() {
        const double version = parse_number(in_.word()).value_or(0);
        if (version != 4.1 && (version < 2 || version >= 3)) {
            throw InputError(
                fmt::format("version {} of Gmsh's format is not read; convert the file "
                            "with \"gmsh FILE -save -format msh41 -o NEW.msh\"",
                            version));
        }
        version_ = static_cast<int>(version);
        const bool is_binary = in_.written_integer() != 0;
        const std::int64_t data_bytes = in_.written_integer();
        in_.line();
        if (is_binary) {
            in_.begin_binary(version_ == 4 && data_bytes == 4 ? 4 : 8);
        }
    }

    void read_names() {
        for (std::int64_t left = announced(in_.written_integer(), "names"); left > 0; --left) {
            const auto dimension = static_cast<int>(in_.written_integer());
            const auto tag = static_cast<int>(in_.written_integer());
            const std::string line = decode_text(std::string(in_.line()));
            std::string_view name = trim(line);
            if (name.size() > 1 && name.starts_with('"') && name.ends_with('"')) {
                name = trim(name.substr(1, name.size() - 2));
            }
            limits::require(count(name), limits::key_bytes, "bytes in a name");
            if (!name.empty()) {
                mesh_.group_names[{dimension, tag}] = replace_all(std::string(name), "\n", " ");
            }
        }
    }

    static std::int64_t announced(std::int64_t entries, std::string_view what) {
        limits::require(static_cast<double>(entries), limits::mesh_entries, what);
        return entries;
    }

    std::vector<int> read_tags(std::int64_t size) {
        std::vector<int> tags;
        for (std::int64_t left = announced(size, "tags"); left > 0; --left) {
            tags.push_back(std::abs(in_.integer())); // A sign is an orientation.
        }
        return tags;
    }

    void read_entities(bool are_partitioned) {
        if (are_partitioned) {
            in_.size();
            read_tags(2 * announced(in_.size(), "ghost entities"));
        }
        const std::array sizes = {in_.size(), in_.size(), in_.size(), in_.size()};
        for (int dimension = 0; dimension < count(sizes); ++dimension) {
            for (std::int64_t left = announced(sizes[dimension], "entities"); left > 0; --left) {
                const int tag = in_.integer();
                Entity entity{tag};
                if (are_partitioned) {
                    entity.is_cut = in_.integer() != dimension;
                    entity.tag = in_.integer();
                    read_tags(in_.size());
                }
                in_.skip_reals(dimension == 0 ? 3 : 6);
                entity.groups = read_tags(in_.size());
                read_tags(dimension == 0 ? 0 : in_.size());
                entities_[{dimension, tag}] = std::move(entity);
            }
        }
    }

    void read_node(std::int64_t tag) {
        if (!node_by_tag_.try_emplace(tag, count(mesh_.nodes)).second) {
            throw InputError(fmt::format("node {} comes twice", tag));
        }
        mesh_.nodes.push_back({in_.coordinate(), in_.coordinate(), in_.coordinate()});
        announced(count(mesh_.nodes), "nodes");
    }

    void read_node_list(bool are_parametric) {
        const std::int64_t nodes = announced(in_.written_integer(), "nodes");
        in_.line();
        for (std::int64_t node = 0; node < nodes; ++node) {
            read_node(list_tag());
            if (are_parametric) {
                const int dimension = in_.integer();
                in_.integer();
                in_.skip_reals(dimension < 3 ? dimension : 0);
            }
        }
    }

    std::int64_t list_tag() { return in_.is_binary() ? in_.integer() : in_.size(); }

    std::int64_t read_block_count(std::string_view what) {
        const std::array header = {in_.size(), in_.size(), in_.size(), in_.size()};
        announced(header[1], what);
        return header[0];
    }

    void read_node_blocks() {
        for (std::int64_t blocks = read_block_count("nodes"); blocks > 0; --blocks) {
            const int dimension = in_.integer();
            in_.integer();
            const bool is_parametric = in_.integer() != 0;
            std::vector<std::int64_t> tags;
            for (std::int64_t left = announced(in_.size(), "nodes"); left > 0; --left) {
                tags.push_back(in_.size());
            }
            for (const std::int64_t tag : tags) {
                read_node(tag);
                in_.skip_reals(is_parametric ? dimension : 0);
            }
        }
    }

    void read_element(const ElementType& type, std::int64_t number, const Entity& entity) {
        MeshElement element{&type, number, entity.tag, entity.groups};
        for (int node = 0; node < type.nodes(); ++node) {
            const std::int64_t tag = version_ == 4 ? in_.size() : list_tag();
            const auto found = node_by_tag_.find(tag);
            if (found == node_by_tag_.end()) {
                throw InputError(
                    fmt::format("element {} has the node {}, which the file lacks", number, tag));
            }
            element.nodes.push_back(found->second);
        }
        announced(memberships_ += std::max(1, count(entity.groups)),
                  "elements, once in each group");
        if (!entity.is_cut) {
            elements_[type.dimension()].push_back(std::move(element));
        }
    }

    void read_element_list() {
        std::int64_t left = announced(in_.written_integer(), "elements");
        in_.line();
        while (left > 0) {
            // A binary file gives the type once for a run of elements.
            const std::int64_t written_number = in_.is_binary() ? 0 : in_.size();
            const ElementType& type = ElementType::numbered(in_.integer());
            const int run = in_.is_binary() ? in_.integer() : 1;
            const int tags_each = in_.integer();
            for (int i = 0; i < run; ++i, --left) {
                const std::int64_t number = in_.is_binary() ? in_.integer() : written_number;
                std::vector<int> tags = read_tags(tags_each);
                tags.resize(2);
                read_element(type, number, {tags[1], {tags[0]}});
            }
        }
    }

    void read_element_blocks() {
        for (std::int64_t blocks = read_block_count("elements"); blocks > 0; --blocks) {
            const int dimension = in_.integer();
            const int tag = in_.integer();
            const ElementType& type = ElementType::numbered(in_.integer());
            const Entity& entity =
                entities_.try_emplace({dimension, tag}, Entity{tag}).first->second;
            for (std::int64_t left = in_.size(); left > 0; --left) {
                read_element(type, in_.size(), entity);
            }
        }
    }

    /// Each element once, with all its groups.
    static std::vector<MeshElement> merged(std::vector<MeshElement> elements) {
        std::vector<MeshElement> distinct;
        std::map<std::vector<int>, int> by_corners;
        for (MeshElement& element : elements) {
            std::vector corners(element.nodes.begin(),
                                element.nodes.begin() + element.type->corners());
            std::ranges::sort(corners);
            if (const auto [known, is_new] = by_corners.try_emplace(corners, count(distinct));
                is_new) {
                distinct.push_back(std::move(element));
            } else {
                std::ranges::copy(element.groups,
                                  std::back_inserter(distinct[known->second].groups));
            }
        }
        for (MeshElement& element : distinct) {
            const std::set groups(element.groups.begin(), element.groups.end());
            element.groups.assign(groups.upper_bound(0), groups.end());
        }
        return distinct;
    }

    ElementMesh finished(MeshNotes& notes) {
        const int dimension = elements_[3].empty() ? 2 : 3;
        if (version_ == 0) {
            throw InputError("this is no Gmsh mesh, as it has no $MeshFormat");
        }
        if (elements_[dimension].empty()) {
            throw InputError("the mesh has no surface or volume elements; once there are physical "
                             "groups, Gmsh saves only theirs, so give the domain one too");
        }
        mesh_.cells = merged(std::move(elements_[dimension]));
        mesh_.facets = merged(std::move(elements_[dimension - 1]));
        limits::require(count(mesh_.cells), limits::patches, "elements");

        const FacetCells around = mesh_.facet_cells();
        const auto loose = std::erase_if(mesh_.facets, [&](const MeshElement& facet) {
            return !around.contains(
                key_of_facet(std::span(facet.nodes).first(facet.type->corners())));
        });
        if (loose > 0) {
            notes.warnings.push_back(fmt::format("skipped {} in {}D, on no element in {}D",
                                                 counted(static_cast<int>(loose), "element"),
                                                 dimension - 1, dimension));
        }
        std::vector<int> all(mesh_.cells.size());
        std::iota(all.begin(), all.end(), 0);
        mesh_.keep_cells(all);

        std::vector<std::string> unused;
        for (const auto& [group, name] : mesh_.group_names) {
            if (group.first < dimension - 1) {
                unused.push_back(fmt::format("\"{}\"", name));
            }
        }
        if (!unused.empty()) {
            notes.remarks.push_back(fmt::format("skipped the groups of {}, which are no sides: {}",
                                                dimension == 2 ? "points" : "points and curves",
                                                join(unused)));
        }
        return std::move(mesh_);
    }

    MshCursor in_;
    int version_ = 0;
    std::map<std::pair<int, int>, Entity> entities_;
    std::unordered_map<std::int64_t, int> node_by_tag_;
    /// By dimension.
    std::array<std::vector<MeshElement>, 4> elements_;
    std::int64_t memberships_ = 0;
    ElementMesh mesh_;
};

bool is_binary_msh(std::string_view bytes) {
    const std::size_t start = bytes.find("$MeshFormat");
    const auto header = words(bytes.substr(std::min(start, bytes.size()), 40));
    return header.size() > 2 && header[2] == "1";
}

} // namespace

ElementMesh read_msh(std::string_view bytes, MeshNotes& notes) {
    if (is_binary_msh(bytes)) {
        return MshReader(bytes).read(notes);
    }
    const std::string text = decode_text(std::string(bytes));
    return MshReader(text).read(notes);
}

} // namespace iganet
