"""Sketches: exact boundaries, sound patches, names, families and their faults."""

import re

import numpy as np
import pytest
from random_sketches import random_sketch

HARMONIC = "exp(x)*sin(y) + x*y"


def rectangle(x0, x1, y0, y1, **more):
    return {"rectangle": [[x0, x1], [y0, y1]], **more}


def circle(x, y, radius, **more):
    return {"circle": [x, y], "radius": radius, **more}


def laplace(outline, holes=(), regions=(), **more):
    return {
        "geometry": {"sketch": {"outline": outline, "holes": holes, "regions": regions}},
        "pde": {"type": "poisson"},
        "boundary": [{"sides": "all", "dirichlet": HARMONIC}],
        "exact": HARMONIC,
        "quantities": {"area": {"integral": 1}},
    } | more


def values(found, name):
    return found[f"quantities/{name}"].ravel()


@pytest.mark.parametrize("seed", range(6))
def test_a_random_sketch_has_its_area_and_a_harmonic_solution(answer, seed):
    sketch, area, inserts = random_sketch(seed)
    config = laplace(**sketch, space={"elements": 6, "quadrature": 6})
    if inserts:
        config["quantities"]["inserts"] = {"integral": 1, "in": "insert"}
    found = answer("solve", config)  # A fold would be refused, or counted twice in the area.
    assert values(found, "area") == pytest.approx(area, rel=1e-9)
    assert not inserts or values(found, "inserts") == pytest.approx(inserts, rel=1e-9)
    assert found["true_error"] < 2e-4


AWKWARD = {
    "thin coating": ((circle(0, 0, 1), [], [circle(0, 0, 0.999)]), np.pi),
    "tiny hole": ((rectangle(0, 1, 0, 1), [circle(0.3, 0.4, 1e-4)]), 1 - 1e-8 * np.pi),
    "ligament": ((rectangle(0, 2, 0, 1), [circle(1, 0.5, 0.4999)]), 2 - np.pi * 0.4999**2),
    "cusps": (({"path": [[0, 0], [1, 0], {"arc": [0, 1], "through": [0.4, 0.2]}]},), 1 - np.pi / 4),
    "slot": (
        (rectangle(0, 2, 0, 1), [rectangle(0.5, 1.5, 0.3, 0.7, fillet=0.2)]),
        1.76 - 0.04 * np.pi,
    ),
    "tangent region": ((rectangle(0, 2, 0, 1), [], [circle(1, 0.25, 0.25)]), 2),
    "region across a hole": (
        (rectangle(0, 2, 0, 1), [circle(1, 0.5, 0.25)], [rectangle(-1, 1, -1, 2)]),
        2 - np.pi / 16,
    ),
    "many sides": (
        ({"polygon": [[np.cos(a), np.sin(a)] for a in np.arange(60) * np.pi / 30]},),
        30 * np.sin(np.pi / 30),
    ),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_an_awkward_sketch(answer, name):
    loops, area = AWKWARD[name]
    found = answer("solve", laplace(*loops, space={"elements": 6}))
    assert values(found, "area") == pytest.approx(area, rel=1e-9)
    assert found["true_error"] < 3e-4


def test_names_stand_for_their_curves(answer):
    outline = {
        "path": [[0, 0], {"to": [4, 0], "name": "base"}, {"arc": [4, 2], "through": [5, 1]}, [0, 2]]
    }
    holes = [circle(4, 1, 0.5, name="Bore"), rectangle(1, 1.5, 0.5, 1.5, fillet=0.1)]
    lengths = {
        "base": 4,
        "outline:2": np.pi,
        "outline:4": 2,
        "outline": 10 + np.pi,
        "bore": np.pi,
        "hole1": np.pi,
        "hole2:west": 0.8,
        "hole2:corner1": 0.05 * np.pi,
        "holes": 2.2 + 1.2 * np.pi,
        "insert": 0.6 * np.pi,
    }
    quantities = {f"q{i}": {"integral": 1, "sides": name} for i, name in enumerate(lengths)}
    regions = [circle(2.5, 1, 0.3, name="insert")]
    found = answer("solve", laplace(outline, holes, regions, quantities=quantities))
    assert [values(found, key)[0] for key in quantities] == pytest.approx(list(lengths.values()))


def test_where_tells_what_it_leaves_out(answer):
    config = laplace(rectangle(0, 10, 0, 4), [circle(3, 2, 1), circle(7, 2, 0.5)])
    config["quantities"] = {"length": {"integral": 1, "where": "y > 3.999 && x < 9"}}
    found = answer("solve", config)
    share = float(re.search(r"leaves out (\S+)%", found["log"])[1])
    assert share == pytest.approx(100 * (1 - values(found, "length")[0] / 9), abs=1)
    config["quantities"]["length"]["where"] = "y > 3.999"
    assert "warning" not in answer("solve", config)["log"]


def test_an_inclusion_has_maxwells_field(answer):
    field = "x*if(x^2 + y^2 < r^2, 2/(1 + c), 1 + (1 - c)/(1 + c)*r^2/(x^2 + y^2))"
    config = laplace(
        rectangle(-1, 1, -1, 1, name="matrix"),
        regions=[circle(0, 0, "r", name="fibre")],
        parameters={"r": [0.2, 0.7], "c": [2, 50]},
        materials={"matrix": {"k": 1}, "fibre": {"k": "c"}},
        pde={"type": "poisson", "diffusion": "k"},
        boundary=[{"sides": "all", "dirichlet": "x + x*(1 - c)/(1 + c)*r^2/(x^2 + y^2)"}],
        exact=field,
    )
    assert answer("solve", config, "--sample", 4)["true_error"].max() < 1e-5


WAVY = [
    [0, 0],
    {"spline": [[0.3, 0.1], [0.6, -0.1], [1, 0]]},
    [1, 1],
    {"spline": [[0.6, 0.9], [0.3, 1.1], [0, 1]]},
]


@pytest.mark.parametrize(
    ("outline", "regions"),
    [
        (rectangle(0, 1, 0, 1), [circle(x, y, 0.15) for x in (0, 1) for y in (0, 1)]),
        ({"path": WAVY}, []),
    ],
)
def test_a_unit_cell_is_periodic(answer, outline, regions):
    exact = "sin(2*pi*x + 1)*cos(2*pi*y + 2)"
    config = laplace(
        outline,
        [circle("a", 0.6, 0.1)],
        regions,
        parameters={"a": [0.3, 0.5]},
        pde={"type": "poisson", "source": f"8*pi^2*{exact}"},
        boundary=[{"sides": "outline", "periodic": True}, {"sides": "holes", "dirichlet": exact}],
        exact=exact,
    )
    assert answer("solve", config, "--sample", 2)["true_error"].max() < 1e-4


def family(**more):
    return laplace(
        rectangle(0, "L", 0, 1, fillet="f"),
        [circle("a", "b", "r")],
        parameters={"L": [1.5, 2], "a": [0.5, 1], "b": [0.4, 0.6], "r": [0.1, 0.3], "f": 0},
        space={"elements": 4},
        **more,
    )


def area_of(found):
    return found["parameters/L"] - np.pi * found["parameters/r"] ** 2


def test_one_layout_serves_a_family_and_moves_smoothly(answer):
    config = family()
    config["quantities"]["inside"] = {"value": "u", "at": ["a + r + 0.1", "b"]}
    found = answer("solve", config, "--sample", 12, "--gradient")
    assert values(found, "area") == pytest.approx(area_of(found), rel=1e-8)
    assert found["true_error"].max() < 2e-4
    a, b, r = (found[f"parameters/{name}"] for name in "abr")
    assert found["gradients/area/r"].ravel() == pytest.approx(-2 * np.pi * r, rel=1e-5)
    slope = np.exp(a + r + 0.1) * np.sin(b) + b
    assert found["gradients/inside/a"].ravel() == pytest.approx(slope, rel=5e-3)


def test_a_checkpoint_keeps_its_layout(answer, train):
    options = ["--steps", 12, "--set", "training.validation_cases=8"]
    run, _ = train(family(), *options, "--stop-after", 3, status=75)
    train(family(), *options, "--resume")
    found = answer("infer", run, "--sample", 8)
    assert values(found, "area") == pytest.approx(area_of(found), rel=1e-6)
    assert found["true_error"].max() < 5e-3
    assert answer("infer", run, "--sample", 8, "--tolerance", 1e-7)["true_error"].max() < 2e-4
    assert "collide" in answer("infer", run, "--param", "r=0.55", status=2)["log"]


def test_holes_that_collide_are_refused_with_the_values(answer, train):
    holes = [circle("a", 0.5, 0.2), circle(2, 0.5, 0.2, name="bore")]
    config = laplace(rectangle(0, 3, 0, 1), holes, parameters={"a": [0.4, 1.7], "load": [0, 1]})
    config["pde"]["source"] = "load"
    _, log = train(config, "--check", status=2)
    assert 'holes[0] and geometry.sketch.holes[1] ("bore") collide' in log
    assert "for a = 1.7" in log
    assert "for a = 1.65" in answer("solve", config, "--param", "a=1.65", status=2)["log"]
    # The solver needs no layout for the whole family, nor need a case be in it.
    for place in (1.55, 2.6):
        found = answer("solve", config, "--param", f"a={place}", "--param", "load=0")
        assert values(found, "area") == pytest.approx(3 - 0.08 * np.pi)
        assert found["true_error"] < 1e-5


@pytest.mark.parametrize(
    ("loops", "message"),
    [
        (
            ({"polygon": [[0, 0], [1, 1], [1, 0], [0, 1]]},),
            "crosses or touches itself at (0.5, 0.5)",
        ),
        ((rectangle(0, 1, 0, 1), [circle(3, 3, 0.1)]), "holes[0] lies outside"),
        ((rectangle(0, 1, 0, 1), [circle(1, 0.5, 0.1)]), "collide"),
        ((rectangle(-1, 1, -1, 1), [circle(0, 0, 0.5), circle(0, 0, 0.2)]), "holes[1] lies inside"),
        ((rectangle(0, 1, 0, 1, fillet=0.6),), "too short for its fillets"),
        ((rectangle(1, 0, 0, 1),), "x0 < x1"),
        ((circle(0, 0, -1),), "a radius is not positive"),
        (({"path": [[0, 0], {"arc": [1, 0], "through": [2, 0]}, [0, 1]]},), "no arc runs through"),
        ((circle(0, 0, 1), [], [circle(3, 0, 1)]), "regions[0] has no area"),
        ((circle(0, 0, 3), [], [circle(0, 0, 1), circle(1, 0, 1)]), "overlap"),
    ],
)
def test_an_unsound_sketch_is_refused(answer, loops, message):
    assert message in answer("solve", laplace(*loops), status=2)["log"]


def test_the_shipped_strip_has_howlands_stress(answer, root, tmp_path):
    # Howland (1930) has these factors for holes of 0.2, 0.3 and 0.4 times the width.
    cases = tmp_path / "cases.csv"
    cases.write_text("r\n6\n9\n12\n")
    found = answer("solve", "--config", root / "configs/three_holes.json", "--cases", cases)
    assert values(found, "peak_stress") == pytest.approx(
        50 * np.array([3.14, 3.36, 3.74]), rel=0.01
    )
