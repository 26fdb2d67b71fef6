"""Gradients of the solver and of models, against closed forms and differences of whole solves."""

import json

import numpy as np
import pytest

SQUARE = {"geometry": {"box": [[0, "a"], [0, 1]]}, "space": {"degree": 2, "elements": 5}}
RANGES = {"a": [1, 2], "b": [0.5, 1.5], "c": {"range": [0.1, 10], "scale": "log"}}
FAMILIES = {
    "shape, Dirichlet data and a maximum": (
        "adjoint",
        SQUARE
        | {
            "pde": {"type": "poisson", "diffusion": "1 + c*x", "source": "20*b*exp(-(x - 0.5)^2)"},
            "boundary": [{"sides": ["west", "south", "east"], "dirichlet": "b*y*(1 - y)/a"}],
            "quantities": {
                "peak": {"max": "u - 2*y"},
                "energy": {"integral": "dot(grad(u), grad(u))"},
                "slope": {"value": "dx(u)", "at": ["0.37*a", "0.3*b"]},
                "ratio": {"formula": "peak/energy*b"},
            },
        },
    ),
    "two patches of a solid": (
        "adjoint",
        {
            "geometry": {
                "patches": [{"box": [[0, 1], [0, "b"]]}, {"box": [[1, "1 + a"], [0, "b"]]}]
            },
            "space": {"degree": 2, "elements": 4},
            "pde": {"type": "elasticity", "young": "1e9*c", "poisson_ratio": 0.3},
            "boundary": [
                {"sides": ["0:u0"], "dirichlet": 0},
                {"sides": ["1:u1"], "neumann": [0, -1e5]},
            ],
            "quantities": {"sag": {"min": "u[1]"}, "mean": {"integral": "u[1]", "sides": ["1:u1"]}},
        },
    ),
    "an enclosed Stokes flow": (
        "tangent",
        SQUARE
        | {
            "pde": {"type": "stokes", "viscosity": "c"},
            "boundary": [
                {"sides": ["west", "east", "south"], "field": "u", "dirichlet": 0},
                {"sides": ["north"], "field": "u", "dirichlet": ["b*x*(a - x)", 0]},
            ],
            "quantities": {"p": {"value": "p", "at": [0.2, 0.7]}, "e": {"integral": "dot(u, u)"}},
        },
    ),
    "a jump that moves": (
        "adjoint",
        SQUARE
        | {
            "pde": {"type": "poisson", "diffusion": "if(y < b/2, c, 2)", "source": 1},
            "boundary": [{"sides": "all", "dirichlet": 0}],
            "quantities": {"mean": {"integral": "u"}},
        },
    ),
    "an upwinded nonlinear flow": (
        "tangent",
        SQUARE
        | {
            "pde": {"type": "navier_stokes", "viscosity": "0.01*c"},
            "boundary": [
                {"sides": ["west", "east", "south"], "field": "u", "dirichlet": 0},
                {"sides": ["north"], "field": "u", "dirichlet": ["b*x*(a - x)", 0]},
            ],
            "quantities": {"energy": {"integral": "dot(u, u)"}},
        },
    ),
    "time and a flux": (
        "tangent",
        SQUARE
        | {
            "time": {"end": "b", "elements": 4},
            "pde": {"type": "heat", "diffusion": "c", "source": "x"},
            "initial": {"u": "x*y*b"},
            "boundary": [{"sides": ["west"], "dirichlet": 0}],
            "quantities": {"lost": {"flux": "u", "sides": ["west"]}, "mean": {"integral": "u"}},
        },
    ),
    "explicit steps": (
        "",
        {
            "time": {"end": "a"},
            "pde": {"fields": {"y": "scalar"}, "equations": ["dt(y) = -c*y^2"]},
            "initial": {"y": "b"},
            "quantities": {"area": {"integral": "y"}},
        },
    ),
}


def table(folder, rows):
    np.savetxt(folder / "cases.csv", rows, delimiter=",", header="a,b,c", comments="")
    return ["--cases", folder / "cases.csv", "--keep", "quantities"]


def assert_slopes(found, beside, names, step, tolerance):
    """`beside` has the cases of `found`, moved up and down along each parameter in turn."""
    for name in names:
        pairs = beside[f"quantities/{name}"].reshape(3, 2, -1)
        expected = (pairs[:, 0] - pairs[:, 1]) / (2 * step)
        slopes = np.array([found[f"gradients/{name}/{parameter}"] for parameter in "abc"])
        np.testing.assert_allclose(
            slopes, expected, atol=tolerance * abs(expected).max(), err_msg=name
        )


def moved(cases, step):
    return np.vstack([cases + sign * step * axis for axis in np.eye(3) for sign in (1, -1)])


@pytest.mark.parametrize("name", FAMILIES)
def test_the_solver_agrees_with_differences_of_its_solves(answer, tmp_path, name):
    method, config = FAMILIES[name]
    config = config | {"parameters": RANGES}
    cases = np.random.default_rng(2).uniform([1.1, 0.6, 0.5], [1.9, 1.4, 2], (3, 3))
    found = answer("solve", config, *table(tmp_path, cases), "--gradient", "--verbose")
    assert not method or f"gradients by the {method}" in found["log"]
    beside = answer("solve", config, *table(tmp_path, moved(cases, 5e-4)))
    assert_slopes(found, beside, config["quantities"], 5e-4, 1e-4)


def test_at_the_ends_of_the_ranges_no_case_leaves_them(answer, tmp_path):
    config = {
        "parameters": {"a": [1, 2], "b": [0, 1], "c": [1, 3]},
        "geometry": {"box": [[0, "a"]]},
        "space": {"degree": 2, "elements": 2},
        "pde": {"type": "poisson", "diffusion": "c", "source": "1 + sqrt(b)^4 + sqrt(1 - b)^2"},
        "boundary": [{"sides": "all", "dirichlet": 0}],
        "quantities": {"mean": {"integral": "u"}},
    }
    a, b, c = cases = np.array([[1, 2], [0, 1], [3, 1]])
    found = answer("solve", config, *table(tmp_path, cases.T), "--gradient")
    assert found["gradients/mean/a"] == pytest.approx((2 + b**2 - b) * a**2 / (4 * c), rel=1e-6)
    assert found["gradients/mean/b"] == pytest.approx((2 * b - 1) * a**3 / (12 * c), rel=1e-6)


def test_a_model_gives_its_own_slopes_or_with_a_tolerance_the_true_ones(train, answer, tmp_path):
    config = FAMILIES["shape, Dirichlet data and a maximum"][1] | {"parameters": RANGES}
    run, _ = train(config, "--steps", 30)
    cases = np.random.default_rng(3).uniform([1.1, 0.6, 0.5], [1.9, 1.4, 2], (3, 3))
    for way, step, tolerance in (("head", 1e-5, 1e-7), ("fields", 2e-4, 1e-4)):
        options = ["--gradient", "--through", way]
        found = answer("infer", run, *table(tmp_path, cases), *options)
        beside = answer("infer", run, *table(tmp_path, moved(cases, step)), *options)
        assert_slopes(found, beside, config["quantities"], step, tolerance)
    iterated = answer("infer", run, *table(tmp_path, cases), "--gradient", "--tolerance", 1e-9)
    solved = answer("solve", config, *table(tmp_path, cases), "--gradient")
    assert iterated["gradients/energy/a"] == pytest.approx(solved["gradients/energy/a"], rel=1e-6)


def test_what_has_no_gradient_says_so(iganet, tmp_path):
    config = SQUARE | {
        "parameters": {"a": [1, 2]},
        "pde": {"type": "poisson", "source": 1},
        "boundary": [{"sides": "all", "dirichlet": 0}],
    }
    path = tmp_path / "a.json"
    path.write_text(json.dumps(config))
    assert "no such quantity" in iganet("solve", "--config", path, "--gradient", status=2).stderr
    path.write_text(json.dumps(config | {"quantities": {"hot": {"integral": "u > 0.05"}}}))
    assert "gradient may miss" in iganet("solve", "--config", path, "--gradient").stderr
