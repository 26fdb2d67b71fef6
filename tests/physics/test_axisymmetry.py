"""Bodies of revolution, against closed forms."""

import numpy as np
import pytest


def ring(inner, outer, height=1):
    return {"box": [[inner, outer], [0, height]], "axisymmetric": True}


def quantities(found):
    return {key[11:]: value.item() for key, value in found.items() if key[:11] == "quantities/"}


def test_each_way_to_write_the_laplacian_converges(answer):
    equations = ["-lap(a) = f", "-2*lap(b) = 2*f", "-dx(dx(c)) - dx(c)/x - dy(dy(c)) = f"]
    config = {
        "define": {"w": "exp(-x^2)*sin(y)", "f": "(5 - 4*x^2)*w"},
        "geometry": ring(0, 1),
        "pde": {"fields": dict.fromkeys("abc", "scalar"), "equations": equations},
        "boundary": [{"sides": "all", "field": field, "dirichlet": "w"} for field in "abc"],
        "quantities": {field: {"integral": f"({field} - w)^2"} for field in "abc"},
    }
    coarse, fine = (
        quantities(answer("solve", config | {"space": {"elements": n, "degree": 2}}))
        for n in (8, 16)
    )
    for field in "abc":
        assert np.log2(coarse[field] / fine[field]) / 2 == pytest.approx(3, abs=0.2)


def test_integrals_and_fluxes_are_over_the_whole_ring(answer):
    config = {
        "geometry": ring(0, 2, 3),
        "space": {"elements": 3},
        "pde": {"type": "poisson", "source": 1},
        "boundary": [{"sides": "east", "dirichlet": 0}, {"where": "x < 1e-9", "neumann": 0}],
        "quantities": {
            "volume": {"integral": 1},
            "surface": {"integral": 1, "sides": "all"},
            "out": {"flux": "u", "sides": "east"},
            "axis": {"max": "u", "sides": "west"},
            "lap": {"value": "lap(u)", "at": [0, 1]},
        },
    }
    pi = np.pi
    assert quantities(answer("solve", config)) == pytest.approx(
        {"volume": 12 * pi, "surface": 20 * pi, "out": -12 * pi, "axis": 1, "lap": -1}, rel=1e-5
    )


def test_a_swirl_may_be_held_on_the_axis(answer):
    config = {
        "geometry": ring(0, 1),
        "space": {"elements": 3},
        "pde": {"fields": {"u": "scalar"}, "equations": ["-lap(u) + u/x^2 = -3"]},
        "boundary": [{"sides": "west", "dirichlet": 0}, {"sides": "east", "dirichlet": 1}],
        "exact": "x^2",
    }
    assert answer("solve", config)["true_error"] < 1e-8


def test_a_cylinder_cools_as_a_bessel_function(answer):
    special = pytest.importorskip("scipy.special")
    zeros = special.jn_zeros(0, 20)
    config = {
        "geometry": ring(0, 1),
        "space": {"elements": [12, 1]},
        "time": {"end": 0.2},
        "pde": {"type": "heat"},
        "initial": "1 - x^2",
        "boundary": [{"sides": "east", "dirichlet": 0}],
        "quantities": {"centre": {"value": "u", "at": [0, 0.5]}},
    }
    right = np.sum(8 * np.exp(-0.2 * zeros**2) / (zeros**3 * special.j1(zeros)))
    assert answer("solve", config)["quantities/centre"] == pytest.approx(right, rel=1e-4)


@pytest.mark.parametrize("ratio", [0.3, 0.4999])
def test_lames_cylinder(answer, ratio):
    config = {
        "geometry": ring(1, 2),
        "space": {"elements": [16, 2], "degree": 3},
        "pde": {"type": "elasticity", "young": 1000, "poisson_ratio": ratio},
        "boundary": [
            {"sides": "west", "neumann": "-3*[nx, ny]"},
            {"sides": ["south", "north"], "dirichlet": [None, 0]},
        ],
        "quantities": {
            "u": {"value": "u[0]", "at": [1, 0.5]},
            "hoop": {"max": "stress[2][2]"},
            "mises": {"max": "von_mises"},
            "pull": {"flux": "u", "component": 1, "sides": "north"},
        },
    }
    stresses = np.array([-3, 2 * ratio, 5])
    assert quantities(answer("solve", config)) == pytest.approx(
        {
            "u": (1 + ratio) * (5 - 2 * ratio) / 1000,
            "hoop": 5,
            "mises": np.sqrt(1.5 * np.sum((stresses - stresses.mean()) ** 2)),
            "pull": 6 * np.pi * ratio,
        },
        rel=3e-4,
    )


def test_lames_sphere_has_its_stress_on_the_axis_too(answer):
    arc = [[1, 0], [1, 1], [0, 1]]
    config = {
        "geometry": {
            "degree": [1, 2],
            "knots": [[0, 0, 1, 1], [0, 0, 0, 1, 1, 1]],
            "points": [[r * x, r * y] for x, y in arc for r in (1, 2)],
            "weights": [1, 1, 0.5**0.5, 0.5**0.5, 1, 1],
            "axisymmetric": True,
        },
        "space": {"elements": 16, "degree": 3},
        "pde": {"type": "elasticity", "young": 1000, "poisson_ratio": 0.3},
        "boundary": [
            {"sides": "u0", "neumann": "-7*[nx, ny]"},
            {"sides": "v0", "dirichlet": [None, 0]},
        ],
        "quantities": {"pole": {"value": "stress[2][2]", "at": [0, 1]}},
    }
    found = answer("solve", config, "--grid", 5)
    assert found["quantities/pole"] == pytest.approx(5, rel=2e-3)
    radius = np.linalg.norm(found["grid/x"], axis=-1).ravel()
    assert found["grid/von_mises"].ravel() == pytest.approx(12 / radius**3, rel=2e-3)


def test_a_rubber_rod_is_stretched_evenly(answer):
    mu, lame, along, across = 1, 1.5, 1.4, 0.8
    pressure = lame * np.log(along * across**2) - mu
    config = {
        "geometry": ring(0, 1),
        "space": {"elements": 2},
        "pde": {"type": "hyperelasticity", "young": 2.6, "poisson_ratio": 0.3},
        "boundary": [
            {"sides": "south", "dirichlet": [None, 0]},
            {"sides": "north", "neumann": [0, mu * along + pressure / along]},
            {"sides": "east", "neumann": [mu * across + pressure / across, 0]},
        ],
        "exact": [f"{across - 1}*x", f"{along - 1}*y"],
    }
    assert answer("solve", config)["true_error"] < 1e-6


def test_poiseuilles_pipe(answer):
    config = {
        "geometry": ring(0, 1, 3),
        "space": {"elements": 4},
        "pde": {"type": "stokes", "viscosity": 0.05},
        "boundary": [
            {"sides": "east", "dirichlet": 0},
            {"sides": "south", "dirichlet": [0, "1 - x^2"]},
            {"sides": "west", "dirichlet": [0, None]},
        ],
        "quantities": {
            "drop": {"value": "p", "at": [0, 0]},
            "flow": {"integral": "u[1]", "sides": "north"},
        },
    }
    assert quantities(answer("solve", config)) == pytest.approx(
        {"drop": 0.6, "flow": np.pi / 2}, rel=1e-6
    )


@pytest.mark.parametrize(
    "pde",
    [
        {"type": "navier_stokes", "viscosity": 0.1, "force": "f"},
        {
            "fields": {"u": "vector", "p": "scalar"},
            "equations": ["div(outer(u, u)) - 0.1*lap(u) + grad(p) = f", "div(u) = 0"],
        },
    ],
)
def test_a_flow_with_a_radial_velocity(answer, pde):
    # The force is written out, with no cylindrical operator.
    config = {
        "define": {
            "w": ["-x*cos(y)", "2*sin(y)"],
            "f": ["x*(1 + sin(y)^2) - 0.1*x*cos(y) + 2*x", "2*sin(2*y) + 0.2*sin(y)"],
        },
        "geometry": ring(0, 1),
        "space": {"elements": 8},
        "pde": pde,
        "boundary": [{"sides": "all", "dirichlet": "w"}],
        "exact": {"u": "w", "p": "x^2"},
    }
    assert answer("solve", config)["true_error"] < 1e-4


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"parameters": {"a": [-0.1, 0.5]}, "geometry": ring("a", 1)}, "x = -0.1 for a"),
        ({"parameters": {"a": [0, 0.5]}, "geometry": ring("a", 1)}, "the same sides in every case"),
        ({"geometry": {"box": [[0, 1]] * 3, "axisymmetric": True}}, "needs a planar geometry"),
        ({"boundary": [{"sides": "west", "dirichlet": 0}]}, "a side on the axis"),
        (
            {"pde": {"type": "elasticity", "young": 1, "poisson_ratio": 0, "plane": "stress"}},
            "has a hoop strain",
        ),
        (
            {"pde": {"type": "elasticity", "young": 1, "poisson_ratio": 0}, "boundary": []},
            "any constant can be added to u[1]",
        ),
    ],
)
def test_faults_are_named(answer, changes, message):
    config = {
        "geometry": ring(0, 1),
        "pde": {"type": "poisson"},
        "boundary": [{"sides": "east", "dirichlet": 0}],
    }
    assert message in answer("solve", config | changes, status=2)["log"]


def test_a_family_of_clad_wires_is_learnt(answer, train):
    config = {
        "parameters": {"a": [0.3, 0.6], "k_sheath": [0.5, 2], "h": [5, 50]},
        "geometry": {
            "patches": [
                {"box": [[0, "a"], [0, 1]], "name": "core"},
                {"box": [["a", 1], [0, 1]], "name": "sheath"},
            ],
            "axisymmetric": True,
        },
        "materials": {"core": {"k": 10, "q": 1}, "sheath": {"k": "k_sheath", "q": 0}},
        "contacts": [{"between": ["core", "sheath"], "conductance": "h"}],
        "space": {"elements": [8, 1]},
        "pde": {"type": "poisson", "diffusion": "k", "source": "q"},
        "boundary": [{"sides": "1:u1", "dirichlet": 0}],
        "quantities": {"hottest": {"max": "u", "in": "core"}},
    }
    run, _ = train(config, "--steps", 100)
    a, k, h = 0.4, 0.8, 9
    found = answer(
        "infer", run, "--param", f"a={a}", "--param", f"k_sheath={k}", "--param", f"h={h}"
    )
    right = a**2 / 40 + a / (2 * h) - a**2 * np.log(a) / (2 * k)
    assert found["quantities/hottest"] == pytest.approx(right, rel=2e-3)
