"""STEP and IGES files through Gmsh, against closed forms and other finite elements."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import coo_matrix
from scipy.sparse.linalg import spsolve

BLOCKS = "Box(1) = {0, 0, 0, 2, 1, 1}; Box(2) = {2, 0, 0, 1, 1, 1};"


def quantities(found):
    return {key[11:]: value.item() for key, value in found.items() if key[:11] == "quantities/"}


def heated(file, **geometry):
    return {
        "geometry": {"file": str(file), "mesh_size": 2} | geometry,
        "pde": {"type": "poisson", "source": 1},
        "boundary": [{"where": "x < 1e-6", "dirichlet": 0}],
        "quantities": {"size": {"integral": 1}, "peak": {"max": "u"}},
    }


def test_touching_solids_are_joined_regions(answer, gmsh, tmp_path):
    config = heated(gmsh(tmp_path / "a.step", BLOCKS, "-0")) | {
        "materials": {"solid1": {"diffusion": 2}, "solid2": {"diffusion": 0.25}}
    }
    assert quantities(answer("solve", config)) == pytest.approx({"size": 3, "peak": 4})


def test_a_model_in_inches_needs_neither_file_nor_gmsh(iganet, train, gmsh, tmp_path):
    file = Path(gmsh(tmp_path / "a.step", "Box(1) = {0, 0, 0, 2, 1, 1};", "-0"))
    text, units = re.subn(
        r"\( LENGTH_UNIT\(\) NAMED_UNIT\(\*\) SI_UNIT\(.MILLI.,.METRE.\) \);",
        r"( CONVERSION_BASED_UNIT('INCH',#9001) LENGTH_UNIT() NAMED_UNIT(#9003) );"
        r"#9001 = LENGTH_MEASURE_WITH_UNIT(LENGTH_MEASURE(25.4),#9002); #9002 = \g<0>"
        r"#9003 = DIMENSIONAL_EXPONENTS(1.,0.,0.,0.,0.,0.,0.);",
        file.read_text(),
    )
    assert units == 1
    file.write_text(text, newline="\r\n")
    run, log = train(
        {
            "parameters": {"young": [1, 2], "pull": [1, 2]},
            "geometry": {"file": "a.step", "mesh_size": 2},
            "space": {"degree": 1},
            "pde": {"type": "elasticity", "young": "young", "poisson_ratio": 0},
            "boundary": [
                {"sides": "face1", "dirichlet": 0},
                {"sides": "face2", "neumann": ["pull", 0, 0]},
            ],
            "quantities": {"tip": {"max": "u[0]"}},
        },
        *["--steps", 6, "--set", "training.batch=8", "--set", "training.validation_cases=4"],
    )
    assert "in inches" in log
    file.unlink()
    case = ["--param", "young=1.25", "--param", "pull=1.75"]
    without = os.environ | {"IGANET_GMSH": "/nowhere"}
    iganet("infer", run, *case, "--output", tmp_path / "a.csv", env=without)
    table = np.genfromtxt(tmp_path / "a.csv", delimiter=",", names=True)
    assert table["tip"] == pytest.approx(2.8, rel=3e-3)


def test_a_rib_is_joined_to_its_plate(answer, gmsh, tmp_path):
    script = """Rectangle(1) = {0, 0, 0, 2, 1}; Rectangle(2) = {0, 0, 0, 1, 1};
        Rotate {{0, 1, 0}, {0, 0, 0}, -Pi/2} { Surface{2}; } Translate {1, 0, 0} { Surface{2}; }"""
    found = answer("solve", heated(gmsh(tmp_path / "a.step", script, "-0")))
    assert quantities(found) == pytest.approx({"size": 3, "peak": 3})


def test_the_faces_of_an_iges_file_enclose_a_cavity(iganet, gmsh, tmp_path):
    script = """Box(1) = {0, 0, 0, 3, 3, 3}; Cylinder(2) = {1.5, 1.5, 1, 0, 0, 1, 1};
        BooleanDifference{ Volume{1}; Delete; }{ Volume{2}; Delete; }"""
    file = Path(gmsh(tmp_path / "a.igs", script, "-0"))
    # Names in a code page must not shift the columns.
    file.write_text(file.read_text().replace("Open", "Öfen"), encoding="cp1252")
    done = iganet("train", "--check", "--geometry", file, "--set", "geometry.mesh_size=1.5")
    assert "in millimetres" in done.stderr
    volume = re.search(r"volume +([\d.]+), within", done.stdout + done.stderr)[1]
    assert float(volume) == pytest.approx(27 - np.pi, rel=1e-3)

    # OpenCASCADE cannot close a whole sphere again.
    script = re.sub(r"Cylinder.*", "Sphere(2) = {1.5, 1.5, 1.5, 1};", script)
    done = iganet(
        "train", "--check", "--geometry", gmsh(tmp_path / "b.igs", script, "-0"), status=2
    )
    assert "encloses no cavity" in done.stderr


@pytest.mark.parametrize(("start", "message"), [(1.5, "solids overlap"), (2.5, "nothing joins")])
def test_solids_that_do_not_touch_are_taken_one_by_one(answer, gmsh, tmp_path, start, message):
    script = f"Box(1) = {{{start}, 0, 0, 1, 1, 1}}; Box(2) = {{0, 0, 0, 2, 1, 1}};"
    file = gmsh(tmp_path / "a.stp", script, "-0")
    assert message in answer("solve", heated(file), status=2)["log"]
    if start > 2:
        found = answer("solve", heated(file, part=2))
        assert quantities(found) == pytest.approx({"size": 2, "peak": 2})


def test_a_missing_gmsh_and_a_tiny_size_are_named(answer, root, gmsh, monkeypatch):
    file = root / "configs/bearing/bearing.step"
    assert "the limit is" in answer("solve", heated(file, mesh_size=0.01), status=2)["log"]
    monkeypatch.setenv("IGANET_GMSH", "/nowhere")
    assert "need the program gmsh" in answer("solve", heated(file), status=2)["log"]


def bore_of_bearing(file, k_housing, k_bush, power, h):
    """Its mean rise by linear finite elements, on a mesh of version 2.2."""
    nodes, elements = (
        part.split("$")[0].splitlines()[2:]
        for part in re.split(r"\$Nodes|\$Elements", Path(file).read_text())[1:]
    )
    points = np.loadtxt(nodes)[:, 1:] / 1000
    rows = [np.array(line.split(), int) for line in elements]
    tets, faces = (np.array([row[5:] - 1 for row in rows if row[1] == kind]) for kind in (4, 2))
    radius = np.hypot(points[:, 0], points[:, 1] - 0.026)

    def assembled(cells, blocks):
        i, j = np.broadcast_arrays(cells[:, :, None], cells[:, None, :])
        return coo_matrix((blocks.ravel(), (i.ravel(), j.ravel())), (len(points),) * 2).tocsr()

    corners = np.dstack([points[tets], np.ones(tets.shape)])
    slopes = np.linalg.inv(corners)[:, :3]
    k = np.where(radius[tets].max(1) < 0.01401, k_bush, k_housing)
    weights = k * abs(np.linalg.det(corners)) / 6
    matrix = assembled(tets, np.einsum("e,eki,ekj->eij", weights, slopes, slopes))

    x, y, z = points[faces].T
    areas = np.linalg.norm(np.cross(*np.diff(points[faces], axis=1).swapaxes(0, 1)), axis=1) / 2
    in_bush = radius[faces].max(1) < 0.01401
    in_hole = np.hypot(abs(x) - 0.034, z - 0.012).max(0) < 0.00501
    aired = ~in_bush & ~in_hole & (y.max(0) > 1e-9) & (abs(x).min(0) < 0.04499)
    matrix += assembled(faces, (h * areas * aired / 12)[:, None, None] * (1 + np.eye(3)))
    bore = np.bincount(
        faces.ravel(), np.repeat(areas * (radius[faces].max(1) < 0.01001), 3), len(points)
    )
    free = points[:, 1] > 1e-9
    share = bore[free] / bore.sum()
    return share @ spsolve(matrix[free][:, free].tocsc(), power * share)


def test_the_shipped_bearing_agrees_with_other_finite_elements(iganet, gmsh, root, tmp_path):
    case = {"k_housing": 50, "k_bush": 100, "power": 30, "h": 80}
    script = (root / "configs/bearing/bearing.geo").read_text()
    script += "BooleanFragments{ Volume{:}; Delete; }{}"
    coarse, fine = (
        bore_of_bearing(
            gmsh(tmp_path / "a.msh", script, "-3", "-clmax", size, "-format", "msh22"), **case
        )
        for size in (4, 2)
    )
    options = [word for name, value in case.items() for word in ("--param", f"{name}={value}")]
    output = tmp_path / "a.csv"
    iganet("solve", "--config", root / "configs/bearing.json", *options, "--output", output)
    rise = np.genfromtxt(output, delimiter=",", names=True)["bore_rise"]
    assert rise == pytest.approx(fine + (fine - coarse) / 3, rel=3e-3)
