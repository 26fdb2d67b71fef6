"""Gmsh meshes as patches, against closed forms."""

import os

import numpy as np
import pytest

DISK = "Disk(1) = {0, 0, 0, 1}; Mesh.MinCircleNodes = 10; Mesh.MeshSizeMin = 0.7;"
QUADS = "Mesh.RecombineAll = 1; Mesh.RecombinationAlgorithm = 0;"
ONLY_QUADS = "Mesh.RecombineAll = 1; Mesh.RecombinationAlgorithm = 3;"
LAYER = "Extrude {0, 0, 1} { Surface{1}; Layers{1}; Recombine; }"
ROD = "Cylinder(1) = {0, 0, 0, 0, 0, 1, 1}; Mesh.MinCircleNodes = 10; Mesh.MeshSizeMin = 0.9;"
SERENDIPITY = "Mesh.SecondOrderIncomplete = 1;"
WIRE = """
Disk(1) = {0, 0, 0, 1}; Disk(2) = {0, 0, 0, 2}; BooleanFragments{ Surface{1, 2}; Delete; }{}
Physical Surface("copper") = {1}; Physical Surface("Hülle, außen") = {2};
Physical Surface("cable") = {1, 2};
Physical Curve("skin", 7) = CombinedBoundary{ Surface{1, 2}; };
Mesh.MeshSizeMax = 0.7;
"""


def quantities(found):
    return {key[11:]: value.item() for key, value in found.items() if key[:11] == "quantities/"}


def plane(file, **geometry):
    """Each space holds a linear function, if its patches are joined as they should be."""
    return {
        "geometry": {"file": str(file)} | geometry,
        "pde": {"type": "poisson"},
        "boundary": [{"sides": "all", "dirichlet": "x + 2*y"}],
        "quantities": {
            "size": {"integral": 1},
            "rim": {"integral": 1, "sides": "all"},
            "miss": {"integral": "abs(u - x - 2*y)"},
        },
    }


def write_mesh(path, points, elements):
    """Elements are a type, and nodes from 0."""
    lines = ["$MeshFormat", "2.2 0 8", "$EndMeshFormat", "$Nodes", len(points)]
    lines += [f"{i + 1} {x} {y} 0" for i, (x, y) in enumerate(points)]
    lines += ["$EndNodes", "$Elements", len(elements)]
    for i, (kind, *nodes) in enumerate(elements):
        lines.append(f"{i + 1} {kind} 0 " + " ".join(str(node + 1) for node in nodes))
    path.write_text("\n".join(map(str, [*lines, "$EndElements\n"])))
    return path


@pytest.mark.parametrize(
    ("script", "options"),
    [
        (DISK + QUADS, "-2 -format msh22"),
        (DISK + ONLY_QUADS + SERENDIPITY, "-2 -format msh22 -bin"),
        (DISK + QUADS + LAYER, "-3 -format msh41 -save_parametric"),
        (DISK + QUADS + LAYER + SERENDIPITY, "-3 -format msh41 -bin"),
        (ROD, "-3 -format msh41 -part 2"),
    ],
)
def test_curved_elements_of_each_kind_and_format(answer, gmsh, tmp_path, script, options):
    file = gmsh(tmp_path / "a.msh", script, "-order", 2, *options.split())
    found = quantities(answer("solve", plane(file), "--keep", "quantities"))
    rim = (2 if "-2" in options else 4) * np.pi
    assert found == pytest.approx({"size": np.pi, "rim": rim, "miss": 0}, rel=1e-3, abs=1e-7)


def test_straight_elements_have_the_volume_of_a_prism(answer, gmsh, tmp_path):
    script = DISK + "Transfinite Curve{1} = 9;" + QUADS + LAYER
    found = answer("solve", plane(gmsh(tmp_path / "a.msh", script, "-3")))
    assert quantities(found)["size"] == pytest.approx(2 * np.sqrt(2))
    assert quantities(found)["miss"] < 1e-7


@pytest.mark.parametrize("version", ["msh22", "msh41"])
def test_physical_groups_are_regions_and_sides(answer, gmsh, tmp_path, version):
    config = {
        "geometry": {"file": gmsh(tmp_path / "a.msh", WIRE, "-2", "-order", 2, "-format", version)},
        "materials": {"copper": {"k": 5, "q": 4}, "Hülle, außen": {"k": 0.5, "q": 0}},
        "pde": {"type": "poisson", "diffusion": "k", "source": "q"},
        "boundary": [{"sides": "skin", "dirichlet": 0}],
        "quantities": {
            "core": {"value": "u", "at": [0, 0]},
            "area": {"integral": 1, "in": "cable"},
            "loss": {"flux": "u", "sides": "7"},
        },
    }
    expected = {"core": 4 * np.log(2) + 0.2, "area": 4 * np.pi, "loss": -4 * np.pi}
    assert quantities(answer("solve", config)) == pytest.approx(expected, rel=1e-3)


def test_a_model_needs_no_file_and_follows_a_map(answer, train, gmsh, tmp_path):
    script = """Rectangle(1) = {0, 0, 0, 1, 1}; Rectangle(2) = {1, 0, 0, 1, 1};
        BooleanFragments{ Surface{:}; Delete; }{} Mesh.MeshSizeMin = 0.6;"""
    file = gmsh(tmp_path / "a.msh", script, "-2")
    config = {
        "parameters": {"k2": [1, 3], "stretch": [1, 2], "load": [1, 2]},
        "geometry": {"file": file, "map": ["stretch*x", "y"]},
        "materials": {"face1": {"k": 2}, "face2": {"k": "k2"}},
        "pde": {"type": "poisson", "diffusion": "k"},
        "boundary": [
            {"where": "x < 1e-9", "dirichlet": 0},
            {"where": "x > 2*stretch - 1e-9", "neumann": "load"},
        ],
        "quantities": {"end": {"max": "u"}},
    }
    run, _ = train(
        config, "--steps", 8, "--set", "training.batch=8", "--set", "training.validation_cases=4"
    )
    os.remove(file)
    case = ["--param", "k2=1.25", "--param", "stretch=1.8", "--param", "load=1.1"]
    assert quantities(answer("infer", run, *case))["end"] == pytest.approx(1.8 * 1.1 * 1.3, 3e-3)


@pytest.mark.parametrize("seed", range(2))
def test_turned_and_tangled_elements_are_mended(answer, tmp_path, seed):
    """A square of quadrilaterals in any orientation, with one node pushed into a neighbour."""
    random = np.random.default_rng(seed)
    points = np.array([(x, y) for y in range(5) for x in range(5)], float)
    angle = random.uniform(0, 2 * np.pi)
    points[12] += 1.5 * np.array([np.cos(angle), np.sin(angle)])
    quads = [5 * y + x + np.array([0, 1, 6, 5]) for y in range(4) for x in range(4)]
    elements = [(3, *np.roll(q[:: random.choice([-1, 1])], random.integers(4))) for q in quads]
    found = answer("solve", plane(write_mesh(tmp_path / "a.msh", points, elements)))
    assert "the boundary is unchanged" in found["log"]
    assert quantities(found) == pytest.approx({"size": 16, "rim": 16, "miss": 0}, abs=1e-7)


SQUARE = [(0, 0), (1, 0), (1, 1), (0, 1)]
BESIDE = [(1, 0.5), (2, 0), (2, 0.5), (2, 1), (3, 0), (3, 1)]


@pytest.mark.parametrize(
    ("elements", "message"),
    [
        ([(3, 0, 1, 2, 3), (3, 1, 5, 6, 4), (3, 4, 6, 7, 2)], "does not conform"),
        ([(3, 0, 1, 2, 3), (3, 5, 8, 9, 7)], "geometry.part"),
        ([(2, 0, 1, 5)], "has no area"),
        ([(2, 0, 1, 40)], "the node 41"),
        ([(21, *range(10))], "Mesh.ElementOrder = 2"),
        ([(7, *range(5))], "pyramids"),
        ([(1, 0, 1)], "give the domain one too"),
    ],
)
def test_faults_of_a_mesh_are_named(answer, tmp_path, elements, message):
    file = write_mesh(tmp_path / "a.msh", SQUARE + BESIDE, elements)
    assert message in answer("solve", plane(file), status=2)["log"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.STL", "solid a\nendsolid", "STL files are not read"),
        ("a.dat", "AC1032", "DWG files are not read"),
        ("a.geo", 'SystemCall "false";', "mesh it yourself"),
        ("a.step", "ISO-10303-21;\nHEADER;", "cut short"),
        ("a.msh", "$MeshFormat\n4 0 8\n$EndMeshFormat", "version 4 of"),
        ("a.msh", "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n7000000\n", "the limit is"),
    ],
)
def test_other_files_are_refused_by_name(answer, tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    assert message in answer("solve", plane(tmp_path / name), status=2)["log"]


def test_geopdes_subdomains_are_regions(answer, tmp_path):
    patch = "PATCH {}\n1 1\n2 2\n0 0 1 1\n0 0 1 1\n{} {} {} {}\n0 0 1 1\n1 1 1 1\n"
    file = tmp_path / "a.txt"
    file.write_text(
        "# nurbs mesh v.2.1\n2 2 2 1 2\n"
        + patch.format(1, 0, 1, 0, 1)
        + patch.format(2, 1, 4, 1, 4)
        + "INTERFACE 1\n1 2\n2 1\n1\nSUBDOMAIN 1\n1\nSUBDOMAIN steel\n2\n"
    )
    sizes = {"first": {"integral": 1, "in": "1"}, "second": {"integral": 1, "in": "steel"}}
    found = answer("solve", plane(file) | {"quantities": sizes})
    assert quantities(found) == pytest.approx({"first": 1, "second": 3})
