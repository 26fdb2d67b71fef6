"""Nearly incompressible solids do not lock, and the mesh error notices where they do."""

import pytest

COOK = {
    "geometry": {
        "degree": [1, 1],
        "knots": [[0, 0, 1, 1], [0, 0, 1, 1]],
        "points": [[0, 0], [48, 44], [0, 44], [48, 60]],
    },
    "pde": {"type": "elasticity", "young": 250, "poisson_ratio": 0.4999},
    "boundary": [{"sides": "west", "dirichlet": 0}, {"sides": "east", "neumann": [0, 6.25]}],
    "quantities": {
        "tip": {"value": "u[1]", "at": [48, 60]},
        "sxx": {"value": "stress[0][0]", "at": [24, 37]},
        "held": {"flux": "u", "component": 1, "sides": "west"},
    },
}
BLOCK = {
    "parameters": {"nu": [0.3, 0.49999]},
    "geometry": {"box": [[0, 1], [0, 1]]},
    "space": {"degree": 1},
    "pde": {"type": "elasticity", "young": 1, "poisson_ratio": "nu"},
    "boundary": [{"sides": "west", "dirichlet": 0}, {"sides": "east", "neumann": [0, 0.01]}],
    "quantities": {"tip": {"value": "u[1]", "at": [1, 0.5]}},
}


def test_cooks_membrane(answer):
    found = answer("solve", COOK)
    assert found["quantities/tip"] == pytest.approx(7.769, rel=0.005)
    assert found["quantities/sxx"] == pytest.approx(1.158, rel=0.005)
    assert found["quantities/held"] == pytest.approx(-100)


def test_a_block_of_the_lowest_degree_does_not_lock(answer, train):
    run, _ = train(BLOCK | {"space": {"degree": 1, "elements": 6}}, "--steps", 60)
    assert answer("solve", BLOCK, "--param", "nu=0.49999")["quantities/tip"] == pytest.approx(
        0.059, rel=0.01
    )
    assert answer("infer", run, "--param", "nu=0.49999")["quantities/tip"] == pytest.approx(
        0.059, rel=0.03
    )


def test_the_mesh_error_notices_locking(answer):
    options = ["--set=pde.formulation=displacement", "--param=nu=0.49999", "--mesh-error"]
    found = answer("solve", BLOCK, *options)
    assert found["quantities/tip"] < 0.035
    assert found["quantity_mesh_errors/tip"] > 0.5 * (0.059 - found["quantities/tip"])
    assert "locks" in found["log"]


def test_a_confined_block_has_its_pressure(answer):
    nu = 0.4999
    config = BLOCK | {
        "parameters": {"nu": nu},
        "space": {"elements": 2},
        "boundary": [
            {"sides": "all", "dirichlet": ["-1e-3*x", 0]},
        ],
        "quantities": {"s": {"value": "stress[1][1]", "at": [0.3, 0.6]}},
    }
    assert answer("solve", config)["quantities/s"] == pytest.approx(
        -1e-3 * nu / ((1 + nu) * (1 - 2 * nu))
    )


def test_steel_that_is_bonded_to_rubber_has_its_own_stress(answer):
    config = {
        "geometry": {"box": [[0, 1], [0, 1]]},
        "space": {"degree": 2, "elements": 4},
        "pde": {
            "type": "elasticity",
            "young": "if(y < 0.5, 1e6, 2e11)",
            "poisson_ratio": "if(y < 0.5, 0.49999, 0.3)",
        },
        "boundary": [
            {"sides": "south", "dirichlet": 0},
            {"sides": ["west", "east"], "dirichlet": [0, None]},
            {"sides": "north", "neumann": [0, -1e5]},
        ],
        "quantities": {
            name: {"value": "stress[0][0]", "at": [0.5, y]}
            for name, y in (("rubber", 0.45), ("steel", 0.55))
        },
    }
    found = answer("solve", config)
    assert found["quantities/rubber"] == pytest.approx(-1e5 * 0.49999 / 0.50001, rel=1e-5)
    assert found["quantities/steel"] == pytest.approx(-1e5 * 0.3 / 0.7, rel=1e-5)
