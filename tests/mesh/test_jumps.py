"""Equations whose data jump mean what they say."""

import numpy as np
import pytest

ROD = {"box": [[0, 1]]}
HELD = [{"sides": "all", "dirichlet": 0}]
DRIVEN = [{"sides": "west", "dirichlet": 0}, {"sides": "east", "dirichlet": 1}]


def written(*equations, fields=("u",)):
    return {"fields": dict.fromkeys(fields, "scalar"), "equations": equations}


def test_a_jumping_factor_of_a_laplacian_keeps_the_slope_continuous(answer):
    config = {
        "define": {"c": "if(x < 0.5, 1, 3)"},
        "geometry": ROD,
        "pde": written("c^2*lap(u) + 4*u = 0"),
        "boundary": DRIVEN,
        "quantities": {"mid": {"value": "u", "at": [0.5]}},
    }
    right = np.sin(1) / (np.sin(1) * np.cos(1 / 3) + 3 * np.cos(1) * np.sin(1 / 3))
    assert right == pytest.approx(0.634830, abs=1e-6)
    assert answer("solve", config)["quantities/mid"] == pytest.approx(right, rel=1e-6)


def test_a_wave_is_reflected_by_a_jump_in_its_speed(answer):
    config = {
        "define": {"c": "if(x < 1, 1, 2)", "g": "exp(-((x - 0.5)/0.12)^2)"},
        "geometry": {"degree": [1], "knots": [[0, 0, 0.5, 1, 1]], "points": [[0], [1], [3]]},
        "space": {"elements": 64},
        "time": {"end": 1, "elements": 48},
        "pde": written("dt(u) = v", "dt(v) = c^2*lap(u)", fields="uv"),
        "initial": {"u": "g", "v": "-dx(g)"},
        "boundary": [HELD[0] | {"field": "u"}],
        "quantities": {"on": {"value": "u", "at": [2]}, "back": {"value": "u", "at": [0.5]}},
    }
    found = answer("solve", config)
    assert found["quantities/on"] == pytest.approx(4 / 3, abs=1e-5)
    assert found["quantities/back"] == pytest.approx(1 / 3, abs=1e-5)


@pytest.mark.parametrize("gap", [1e-5, 1e-8])
def test_a_thin_patch_is_not_bypassed(answer, gap):
    ends = [0, 0.5, 0.5 + gap, 1 + gap]
    config = {
        "geometry": {"patches": [{"box": [ends[i : i + 2], [0, 0.1]]} for i in range(3)]},
        "space": {"elements": 4},
        "pde": {"type": "poisson", "diffusion": f"if(x < 0.5, 2, if(x < {ends[2]}, {5 * gap}, 5))"},
        "boundary": [{"sides": "0:u0", "dirichlet": 1}, {"sides": "2:u1", "dirichlet": 0}],
        "quantities": {"q": {"value": "-2*dx(u)", "at": [0.2, 0.05]}},
    }
    assert answer("solve", config)["quantities/q"] == pytest.approx(1 / 0.55, rel=1e-6)


@pytest.mark.parametrize("young", ["if(x <= 0.3, 1e5, 1e3)", "if(x < 0.3, 1e5, 1e3)"])
def test_a_stress_at_a_knot_takes_material_and_strain_from_one_side(answer, young):
    config = {
        "geometry": {
            "degree": [1, 1],
            "knots": [[0, 0, 0.5, 1, 1], [0, 0, 1, 1]],
            "points": [[x, y] for y in (0, 0.2) for x in (0, 0.3, 1)],
        },
        "space": {"elements": 4},
        "pde": {"type": "elasticity", "young": young, "poisson_ratio": 0},
        "boundary": [{"sides": "west", "dirichlet": 0}, {"sides": "east", "neumann": [100, 0]}],
        "quantities": {
            "at": {"value": "stress[0][0]", "at": [0.3, 0.1]},
            "most": {"max": "von_mises"},
        },
    }
    found = answer("solve", config, "--grid", 5)
    for name in ("quantities/at", "quantities/most", "grid/von_mises"):
        assert found[name] == pytest.approx(100)


def test_a_thin_layer_has_its_resistance(answer):
    config = {
        "geometry": {"box": [[0, 2.55e-3]]},
        "pde": {"type": "poisson", "diffusion": "if(x < 0.5e-3, 130, if(x < 0.52e-3, 3, 390))"},
        "boundary": [{"sides": "west", "neumann": 5e5}, {"sides": "east", "dirichlet": 300}],
        "quantities": {"rise": {"max": "u - 300"}},
    }
    right = 5e5 * (0.5e-3 / 130 + 0.02e-3 / 3 + 2.03e-3 / 390)
    assert answer("solve", config)["quantities/rise"] == pytest.approx(right)


def test_a_jump_inside_an_element_gets_a_knot(answer):
    config = {
        "geometry": ROD,
        "pde": written("-div(if(x < 0.37, 1.5, 0.02)*grad(u)) = 0"),
        "boundary": DRIVEN,
        "quantities": {"there": {"value": "u", "at": [0.37]}},
    }
    assert answer("solve", config)["quantities/there"] == pytest.approx(0.0077698, abs=1e-7)


def test_a_knot_moves_with_its_jump(answer, train):
    config = {
        "parameters": {"a": [0.1, 0.9], "k": [1, 100]},
        "geometry": {"box": [[0, 1], [0, 1]]},
        "space": {"elements": 3},
        "pde": {"type": "poisson", "diffusion": "if(x < a, k, 1)"},
        "boundary": DRIVEN,
        "quantities": {"q": {"flux": "u", "sides": "east"}},
    }
    run, _ = train(config, "--steps", 30)
    for found in (
        answer("solve", config, "--sample", 20),
        answer("infer", run, "--sample", 20, "--tolerance", 1e-10),
        answer("solve", config, "--param", "a=0.999"),
    ):
        a, k = found["parameters/a"], found["parameters/k"]
        assert found["quantities/q"] == pytest.approx(1 / (a / k + 1 - a))


def test_a_jump_that_no_knot_can_follow_is_named(answer):
    config = {
        "geometry": {"box": [[0, 1], [0, 1]]},
        "pde": {"type": "poisson", "diffusion": "if(hypot(x - 0.5, y - 0.5) < 0.2, 100, 1)"},
        "boundary": DRIVEN,
    }
    log = answer("solve", config)["log"]
    assert "warning: pde.diffusion jumps inside elements at (x, y) = (" in log
    x, y = map(float, log.split("= (")[1].split(")")[0].split(","))
    assert np.hypot(x - 0.5, y - 0.5) == pytest.approx(0.2, abs=1e-5)


@pytest.mark.parametrize("load", ["if(abs(x - a) < 0.002, P/0.004, 0)", "P*dx(if(x > a, 1, 0))"])
@pytest.mark.parametrize("place", [0.7, [0.3, 1.7]])
def test_a_beam_feels_a_point_load(answer, load, place):
    config = {
        "parameters": {"a": place, "P": 1000},
        "geometry": {"box": [[0, 2]]},
        "pde": written(f"5e4*lap(lap(u)) = {load}"),
        "boundary": HELD,
        "quantities": {"sag": {"value": "u", "at": ["a"]}, "moment": {"max": "-5e4*lap(u)"}},
    }
    found = answer("solve", config, "--sample", 8)
    a = found["parameters/a"]
    assert found["quantities/sag"] == pytest.approx(1000 * (a * (2 - a)) ** 2 / 3e5, rel=1e-5)
    assert found["quantities/moment"] == pytest.approx(500 * a * (2 - a), rel=3e-3)


def test_the_derivative_of_a_step_is_never_dropped(answer):
    config = {
        "geometry": ROD,
        "pde": written("-lap(u) = dx(if(x > 0.3, 1, 0))^2"),
        "boundary": HELD,
    }
    assert "derivative" in answer("solve", config, status=2)["log"]


def test_a_laminate_has_all_its_layers(answer):
    config = {
        "geometry": ROD,
        "pde": {"type": "poisson", "diffusion": "if(mod(floor(50*x), 2) == 0, 1, 100)"},
        "boundary": DRIVEN,
        "quantities": {"q": {"flux": "u", "sides": "east"}},
    }
    assert answer("solve", config)["quantities/q"] == pytest.approx(1 / 0.505)


def test_a_coat_of_any_radius_follows_a_pipe(answer):
    config = {
        "parameters": {"R": [1.1, 1.9]},
        "geometry": {
            "degree": [1, 2],
            "knots": [[0, 0, 1, 1], [0, 0, 0, 1, 1, 1]],
            "points": [[1, 0], [2, 0], [1, 1], [2, 2], [0, 1], [0, 2]],
            "weights": [1, 1, 0.5**0.5, 0.5**0.5, 1, 1],
        },
        "pde": {"type": "poisson", "diffusion": "if(x^2 + y^2 < R^2, 10, 1)"},
        "boundary": DRIVEN,
        "quantities": {"q": {"flux": "u", "sides": "east"}},
    }
    found = answer("solve", config, "--sample", 5)
    radius = found["parameters/R"]
    assert found["quantities/q"] == pytest.approx(
        np.pi / 2 / (np.log(radius) / 10 + np.log(2 / radius))
    )
    assert "warning" not in found["log"]


def test_a_written_out_divergence_keeps_the_flux_continuous(answer):
    config = {
        "define": {"k": "if(x < 0.37, 10, 1)"},
        "geometry": ROD,
        "pde": written("k*lap(u) + dx(k)*dx(u) = 0"),
        "boundary": DRIVEN,
        "quantities": {"there": {"value": "u", "at": [0.37]}},
    }
    assert answer("solve", config)["quantities/there"] == pytest.approx(0.037 / 0.667)


@pytest.mark.parametrize("half", [1e-5, 1e-3])
def test_no_refinement_silences_a_slanted_barrier(answer, half):
    config = {
        "geometry": {"box": [[0, 1], [0, 1]]},
        "pde": {"type": "poisson", "diffusion": f"if(abs(x - 0.4 - 0.1*y) < {half}, {half}, 1)"},
        "boundary": DRIVEN,
    }
    log = answer("solve", config, "--mesh-tolerance", 0.01)["log"]
    assert "warning: pde.diffusion" in log
    assert ("may not feel it at all" if half < 1e-4 else "may understate") in log
