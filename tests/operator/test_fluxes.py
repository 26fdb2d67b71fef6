"""Fluxes from the residual, and quantities that are formulas of others."""

import numpy as np
import pytest

SIDES = ["west", "east", "south", "north"]
SQUARE = {"box": [[0, 1], [0, 1]]}


def fluxes(field, **more):
    return {side: {"flux": field, "sides": side} | more for side in SIDES}


def test_the_fluxes_of_a_coarse_mesh_balance_its_source(answer):
    config = {
        "geometry": SQUARE,
        "space": {"degree": 2, "elements": 2},
        "pde": {"type": "poisson", "diffusion": "1 + x*y", "source": "6*x^2"},
        "boundary": [
            {"sides": ["west", "south"], "dirichlet": "y"},
            {"sides": "east", "robin": {"alpha": 3, "value": 1}},
            {"sides": "north", "neumann": "x"},
        ],
        "quantities": fluxes("u")
        | {"all": {"formula": "half + south + north"}, "half": {"formula": "west + east"}},
    }
    found = answer("solve", config)
    assert found["quantities/all"] == pytest.approx(-2, abs=1e-10)
    assert found["quantities/north"] == pytest.approx(0.5, abs=1e-12)


def test_held_sides_that_meet_share_their_corner_rightly(answer):
    config = {
        "geometry": {"patches": [{"box": [[0, 0.4], [0, 1]]}, {"box": [[0.4, 1], [0, 1]]}]},
        "space": {"elements": 6},
        "pde": {"type": "poisson"},
        "boundary": [{"sides": "all", "dirichlet": "exp(x)*sin(y)"}],
        "quantities": {
            "west": {"flux": "u", "sides": "0:u0"},
            "south": {"flux": "u", "where": "y < 1e-9"},
        },
    }
    found = answer("solve", config)
    assert found["quantities/west"] == pytest.approx(np.cos(1) - 1, abs=1e-5)
    assert found["quantities/south"] == pytest.approx(1 - np.e, abs=1e-5)


def test_the_flux_over_time_balances_what_is_stored(answer):
    config = {
        "geometry": SQUARE,
        "space": {"elements": 3},
        "time": {"end": 1, "elements": 4},
        "pde": {"type": "heat", "source": "1 + x*t"},
        "initial": {"u": 0},
        "boundary": [
            {"sides": "west", "dirichlet": 0},
            {"sides": "east", "robin": {"alpha": 2, "value": 1}},
        ],
        "quantities": {
            "fed": {"flux": "u", "sides": "all"},
            "stored": {"integral": "u", "time": "end"},
        },
    }
    found = answer("solve", config)
    assert found["quantities/stored"] - found["quantities/fed"] == pytest.approx(1.25, abs=1e-9)


def test_the_supports_of_a_beam_carry_its_load(answer):
    config = {
        "geometry": {"box": [[0, 2]]},
        "pde": {"type": "biharmonic", "source": 4},
        "boundary": [{"sides": "west", "clamped": True}, {"sides": "east", "dirichlet": 0}],
        "quantities": {side: {"flux": "u", "sides": side} for side in SIDES[:2]},
    }
    found = answer("solve", config)
    assert [found["quantities/west"], found["quantities/east"]] == pytest.approx([-5, -3])


def test_the_nusselt_number_of_a_heated_cavity(answer):
    config = {
        "geometry": SQUARE,
        "space": {"elements": 12},
        "pde": {
            "fields": {"u": "vector", "p": "scalar", "T": "scalar"},
            "equations": [
                "grad(u)*u - 0.71*lap(u) + grad(p) = [0, 0.71e5*T]",
                "div(u) = 0",
                "dot(u, grad(T)) = lap(T)",
            ],
        },
        "boundary": [
            {"sides": "all", "field": "u", "dirichlet": 0},
            {"sides": ["west", "east"], "field": "T", "dirichlet": "0.5 - x"},
        ],
        "quantities": {"nusselt": {"flux": "T", "sides": "west"}},
    }
    assert answer("solve", config)["quantities/nusselt"] == pytest.approx(4.522, abs=0.01)


@pytest.mark.parametrize(
    ("quantities", "message"),
    [
        ({"a": {"flux": "v", "sides": "west"}}, 'unknown field "v"'),
        ({"a": {"flux": "u"}}, 'a flux needs "sides" or "where"'),
        ({"a": {"flux": "u", "sides": "west"}}, "component"),
        ({"a": {"flux": "u", "sides": "west", "component": 2}}, "component"),
        ({"a": {"formula": "b"}, "b": {"formula": "2*a"}}, "itself"),
        ({"a": {"formula": "u[0]"}}, "quantities.a.formula"),
    ],
)
def test_bad_quantities_are_refused(answer, quantities, message):
    config = {
        "geometry": SQUARE,
        "pde": {"type": "elasticity", "young": 1, "poisson_ratio": 0.3},
        "boundary": [{"sides": "west", "dirichlet": 0}],
        "quantities": quantities,
    }
    assert message in answer("solve", config, status=2)["log"]
