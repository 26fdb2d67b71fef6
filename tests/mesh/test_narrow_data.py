"""Sources and pulses are integrated as written, however narrow."""

import numpy as np
import pytest

HELD = [{"sides": "all", "dirichlet": 0}]


def heated(source, dimension, **more):
    return {
        "geometry": {"box": [[0, 1]] * dimension},
        "space": {"elements": 8 if dimension < 3 else 4},
        "pde": {"type": "poisson", "source": source},
        "boundary": HELD,
        "quantities": {"fed": {"flux": "u", "sides": "all"}},
    } | more


UNIT_SOURCES = {
    "hat": (1, "max(0, 1 - abs(x - 0.3)/1e-4)/1e-4"),
    "smoothed step": (1, "(1 - tanh((x - 0.3)/1e-5)^2)/2e-5"),
    "Lorentzian": (1, "1e-6/pi/((x - 0.3)^2 + 1e-12)"),
    "near an end": (1, "if(abs(x - 0.95) < 1e-6, 5e5, 0)"),
    "by a root": (1, "if(sqrt((x - 0.95)^2) < 1e-7, 5e6, 0)"),
    "pole": (1, "0.5/sqrt(x)"),
    "comb": (1, "if(mod(x, 0.1) < 1e-5, 1e4, 0)"),
    "point pole": (2, "1/(hypot(x - 0.5, y - 0.5)*4*asinh(1))"),
    "Gaussian": (2, "exp(-((x - 0.3)^2 + (y - 0.6)^2)/1e-8)/(pi*1e-8)"),
    "square": (2, "if(max(abs(x - 0.95), abs(y - 0.13)) < 1e-5, 0.25e10, 0)"),
    "tiny disc": (2, "if(hypot(x - 0.31, y - 0.6) < 1e-6, 1e12/pi, 0)"),
    "wide disc": (2, "if(hypot(x - 0.5, y - 0.5) < 0.3, 1/(pi*0.09), 0)"),
    "slanted strip": (2, "if(abs(0.2 + 0.5*x - y) < 1e-6, 5e5, 0)"),
    "ring": (2, "if(abs(hypot(x - 0.5, y - 0.5) - 0.3) < 1e-4, 1/(1.2e-4*pi), 0)"),
    "ball": (3, "if(norm([x - 0.3, y - 0.6, z - 0.45]) < 0.02, 0.75/(pi*0.02^3), 0)"),
}


@pytest.mark.parametrize(("dimension", "source"), UNIT_SOURCES.values(), ids=UNIT_SOURCES)
def test_a_source_has_its_total(answer, dimension, source):
    found = answer("solve", heated(source, dimension))
    assert found["quantities/fed"] == pytest.approx(-1, abs=1e-3)
    assert "its total" not in found["log"]
    assert ("narrower" in found["log"]) == (
        source in (UNIT_SOURCES["slanted strip"][1], UNIT_SOURCES["ring"][1])
    )


@pytest.mark.parametrize(
    "source",
    ["exp(-((x - a)^2 + (y - b)^2)/1e-5)/(pi*1e-5)", "if(hypot(x - a, y - b) < 0.02, 2500/pi, 0)"],
)
def test_a_moving_source_has_its_total_in_every_case(answer, source):
    config = heated(source, 2, parameters={"a": [0.2, 0.8], "b": [0.2, 0.8]})
    assert answer("solve", config, "--sample", 4)["quantities/fed"] == pytest.approx(-1, abs=1e-3)


def test_a_source_that_a_family_cannot_follow_is_named_and_right_in_one_case(answer):
    config = heated("if(abs(a + 0.5*x - y) < 1e-4, 5e3, 0)", 2, parameters={"a": [0.1, 0.3]})
    assert "warning: pde.source has detail" in answer("solve", config, "--sample", 2)["log"]
    found = answer("solve", config, "--param", "a=0.17", "--mesh-error")
    assert found["quantities/fed"] == pytest.approx(-1, abs=1e-3)
    assert found["quantity_mesh_errors/fed"] < 1e-3
    assert "pde.source has a feature that is narrower than the elements at" in found["log"]


def test_an_integral_follows_its_own_switches(answer):
    quantities = {"area": {"integral": "if(hypot(x - 0.3, y - 0.4) < 1e-3, 1, 0)"}}
    found = answer("solve", heated(1, 2, quantities=quantities))
    assert found["quantities/area"] == pytest.approx(np.pi * 1e-6, rel=1e-3)


def test_a_hot_spot_keeps_its_power(answer):
    config = {
        "geometry": {"box": [[0, 0.01], [0, 0.01]]},
        "pde": {"type": "poisson", "diffusion": 0.065, "source": "(max(x, y) < 8e-4)/8e-4^2"},
        "boundary": [{"sides": "east", "robin": {"alpha": 50, "value": "50*300"}}],
        "quantities": {
            "watts": {"integral": "50*(u - 300)", "sides": "east"},
            "rise": {"max": "u - 300"},
        },
    }
    found = answer("solve", config)
    assert found["quantities/watts"] == pytest.approx(1)
    assert found["quantities/rise"] == pytest.approx(34.5, abs=0.01)


SLAB = {
    "geometry": {"box": [[0, 0.05]]},
    "time": {"end": 3600},
    "pde": {"type": "heat", "diffusion": 1e-6},
    "initial": {"u": 20},
    "quantities": {"mean": {"integral": "u/0.05", "time": "end"}},
}


def test_a_short_pulse_heats(answer):
    config = SLAB | {"boundary": [{"sides": "west", "neumann": "if(t < 5, 0.01, 0)"}]}
    assert answer("solve", config)["quantities/mean"] == pytest.approx(21, abs=1e-6)


def test_a_pulse_may_move_in_time(answer, train):
    config = SLAB | {
        "parameters": {"on": [1, 3000], "d": [1, 10]},
        "boundary": [{"sides": "west", "neumann": "if(t > on && t < on + d, 0.05/d, 0)"}],
    }
    run, _ = train(config, "--steps", 20)
    (run / "points.csv").write_text("x,t\n0,0.5\n")
    options = ["--sample", 6, "--tolerance", 1e-9, "--points", run / "points.csv"]
    for found in (answer("solve", config, *options), answer("infer", run, *options)):
        assert found["quantities/mean"] == pytest.approx(21, abs=1e-5)
        assert found["points/u"] == pytest.approx(20, abs=0.01)


@pytest.mark.parametrize("method", ["adaptive", "galerkin"])
def test_an_ode_feels_a_pulse_of_a_millionth_of_its_span(answer, method):
    config = {
        "parameters": {"on": [1, 9]},
        "time": {"end": 10},
        "pde": {"fields": {"q": "scalar"}, "equations": ["dt(q) = 1e5*(t > on && t < on + 1e-5)"]},
        "initial": 0,
    }
    assert answer("solve", config, "--sample", 5, "--method", method)["final/q"] == pytest.approx(1)


def test_a_travelling_spot_leaves_its_heat(answer):
    source = "exp(-((x - 0.2 - 0.6*t)^2 + (y - 0.5)^2)/1e-4)/(pi*1e-4)"
    config = {
        "geometry": {"box": [[0, 1], [0, 1]]},
        "time": {"end": 1},
        "pde": {"type": "heat", "diffusion": 0.01, "source": source},
        "initial": {"u": 0},
        "quantities": {"heat": {"integral": "u", "time": "end"}},
    }
    assert answer("solve", config)["quantities/heat"] == pytest.approx(1, abs=1e-3)


def test_an_early_time_is_resolved(answer):
    config = {
        "geometry": {"box": [[0, 0.01]]},
        "time": {"end": 60},
        "pde": {"type": "heat", "diffusion": 8e-5},
        "initial": {"u": 300},
        "boundary": [{"sides": "west", "neumann": 0.1}, {"sides": "east", "dirichlet": 300}],
        "quantities": {"rise": {"value": "u - 300", "at": [0, 0.1]}},
    }
    found = answer("solve", config, "--mesh-error")
    error = abs(found["quantities/rise"] - 0.2 * np.sqrt(0.1 / (8e-5 * np.pi)))
    assert error < 0.005
    assert 0.5 < found["quantity_mesh_errors/rise"] / error < 2


def test_fast_growth_keeps_its_sign(answer):
    config = {
        "geometry": {"box": [[0, 1]]},
        "time": {"end": 1, "elements": 64},
        "pde": {"type": "heat", "reaction": -30},
        "initial": {"u": "sin(pi*x)"},
        "boundary": HELD,
        "quantities": {"mid": {"value": "u", "at": [0.5]}},
    }
    right = np.exp(30 - np.pi**2)
    assert answer("solve", config)["quantities/mid"] == pytest.approx(right, rel=1e-4)
    # This error is made early and shows late, so no local refinement finds it.
    found = answer("solve", config, "--mesh-tolerance", 1e-7)
    assert found["quantities/mid"] == pytest.approx(right, rel=3e-7)


@pytest.mark.parametrize(
    "start", ["500*(abs(x - 0.4) < 1e-3)", "exp(-((x - 0.4)/1e-3)^2)/(1e-3*sqrt(pi))"]
)
def test_a_narrow_initial_value_spreads(answer, start):
    config = {
        "geometry": {"box": [[0, 1]]},
        "time": {"end": 1},
        "pde": {"type": "heat", "diffusion": 0.01},
        "initial": {"u": start},
        "quantities": {"peak": {"value": "u", "at": [0.4]}},
    }
    assert answer("solve", config)["quantities/peak"] == pytest.approx(
        (0.04 * np.pi) ** -0.5, rel=1e-3
    )


def test_a_quench_is_resolved(answer):
    config = {
        "geometry": {"box": [[0, 1]]},
        "time": {"end": 100},
        "pde": {"type": "heat", "diffusion": 1e-6},
        "initial": {"u": 300},
        "boundary": [{"sides": "west", "dirichlet": 301}],
        "quantities": {
            "fed": {"flux": "u", "sides": "west"},
            "rise": {"value": "u - 300", "at": [0.01]},
        },
    }
    found = answer("solve", config)
    assert found["quantities/fed"] == pytest.approx(0.02 / np.sqrt(np.pi), rel=0.01)
    assert found["quantities/rise"] == pytest.approx(0.4795001, rel=2e-3)


def test_an_error_that_is_too_local_for_the_norm_shows(answer):
    config = SLAB | {
        "time": {"end": 10},
        "initial": {"u": 300},
        "boundary": [{"sides": "west", "neumann": "if(t > 3 && t < 3.001, 0.01, 0)"}],
        "quantities": {"rise": {"value": "u - 300", "at": [0], "time": 3.001}},
    }
    found = answer("solve", config, "--mesh-tolerance", "rise=1e-5")
    assert found["quantities/rise"] == pytest.approx(0.02 * np.sqrt(1e3 / np.pi), abs=2e-5)


def test_a_narrow_source_that_travels_is_named(answer):
    config = SLAB | {
        "pde": {"type": "heat", "diffusion": 1e-9, "source": "abs(x - 0.01 - 5e-6*t) < 2.5e-5"}
    }
    assert "pde.source has a feature that is narrower" in answer("solve", config)["log"]
