#include <fmt/ranges.h>

#include "iganet/cad/msh.h"

namespace iganet {

std::string msh_text(const ElementMesh& mesh) {
    std::string text = fmt::format("$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$PhysicalNames\n{}\n",
                                   mesh.group_names.size());
    for (const auto& [group, name] : mesh.group_names) {
        text += fmt::format("{} {} \"{}\"\n", group.first, group.second, name);
    }
    text += fmt::format("$EndPhysicalNames\n$Nodes\n{}\n", mesh.nodes.size());
    for (int node = 0; node < count(mesh.nodes); ++node) {
        const Point& point = mesh.nodes[node];
        text += fmt::format("{} {} {} {}\n", node + 1, point[0], point[1], point[2]);
    }
    std::string lines;
    std::int64_t written = 0;
    for (const auto* elements : {&mesh.facets, &mesh.cells}) {
        for (MeshElement element : *elements) {
            std::ranges::for_each(element.nodes, [](int& node) { ++node; });
            // This version repeats an element for each of its groups.
            element.groups.resize(std::max(1, count(element.groups)));
            for (const int group : element.groups) {
                lines += fmt::format("{} {} 2 {} {} {}\n", ++written, element.type->gmsh_number(),
                                     group, element.entity, fmt::join(element.nodes, " "));
            }
        }
    }
    return fmt::format("{}$EndNodes\n$Elements\n{}\n{}$EndElements\n", text, written, lines);
}

} // namespace iganet
