"""The mesh finds itself, or says why it cannot."""

import json
import resource

import numpy as np
import pytest

HELD = [{"sides": "all", "dirichlet": 0}]
KNOTS = "spline/fields/u/patch_0/knots_{}"
CORNER = {
    "geometry": {
        "patches": [{"box": [[0, 1], [0, 1]]}, {"box": [[-1, 0], [0, 1]]}, {"box": [[-1, 0]] * 2}]
    },
    "space": {"elements": 4},
    "pde": {"type": "poisson", "source": 1},
    "boundary": HELD,
    "quantities": {"total": {"integral": "u"}, "steepest": {"max": "norm(grad(u))"}},
}
# The energy of the torsion function of the L-shaped domain.
CORNER_TOTAL = 0.2140758036
LAYER = {
    "parameters": {"d": {"range": [1e-4, 0.1], "scale": "log"}},
    "geometry": {"box": [[0, 1]]},
    "pde": {"type": "poisson", "diffusion": "d^2", "reaction": 1, "source": 1},
    "boundary": [{"sides": "west", "dirichlet": 0}],
    "exact": {"u": "1 - (exp(-x/d) + exp((x - 2)/d))/(1 + exp(-2/d))"},
    "quantities": {"slope": {"value": "d*dx(u)", "at": [0]}},
}


def test_the_mesh_error_notices_a_slow_rate(answer):
    found = answer("solve", CORNER, "--mesh-error")
    error = CORNER_TOTAL - found["quantities/total"]
    assert found["quantity_mesh_errors/total"] == pytest.approx(error, rel=0.1)
    assert found["diverges"].tolist() == [[0, 0, 1]]
    assert "steepest does not settle" in found["log"]


def test_a_quantity_meets_its_mesh_tolerance_by_graded_knots(answer):
    found = answer("solve", CORNER, "--mesh-tolerance", "total=1e-6")
    assert found["quantity_mesh_errors/total"] <= 1e-6
    assert found["quantities/total"] == pytest.approx(CORNER_TOTAL, abs=2e-6)
    lengths = np.diff(np.unique(found[KNOTS.format(0)]))
    assert lengths.max() > 30 * lengths.min()


def test_a_singular_quantity_stops_the_refinement(answer):
    found = answer("solve", CORNER, "--mesh-tolerance", "steepest=0.01", status=1)
    assert "steepest is singular" in found["log"]
    assert found["quantities/total"] == pytest.approx(CORNER_TOTAL, abs=1e-5)


def test_the_refinement_stops_when_memory_runs_out(iganet, tmp_path):
    config = {
        "geometry": {"box": [[0, 1]] * 3},
        "space": {"elements": 12},
        "pde": {"type": "poisson", "source": 1},
        "boundary": HELD,
        "solver": {"type": "direct"},
    }
    (tmp_path / "cube.json").write_text(json.dumps(config))
    done = iganet(
        *["solve", "--config=cube.json", "--mesh-tolerance=1e-9", "--device=cpu"],
        cwd=tmp_path,
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30)),
    )
    assert "memory runs out before the mesh is fine enough" in done.stderr


def test_the_field_meets_its_mesh_tolerance_in_all_cases(answer):
    found = answer("solve", LAYER, "--sample", 30, "--mesh-tolerance", 1e-6)
    assert found["mesh_error"].max() <= 1e-6
    assert found["true_error"].max() < 2e-6


def test_a_family_is_refined_once_and_keeps_its_knots(answer, train):
    config = LAYER | {"space": {"tolerance": {"slope": 1e-3}}}
    run, log = train(config, "--steps", 40, "--stop-after", 20, status=75)
    assert "the mesh error of slope" in log
    _, log = train(config, "--steps", 40, "--resume")
    assert "the mesh error of slope" not in log
    found = answer("infer", run, "--sample", 50, "--tolerance", 1e-10)
    assert "the mesh error of slope" not in found["log"]
    assert found["quantities/slope"] == pytest.approx(1, abs=2e-3)
    assert np.array_equal(found[KNOTS.format(0)], answer("solve", config)[KNOTS.format(0)])


def test_a_family_with_a_singular_quantity_is_not_trained(train):
    run, log = train(CORNER | {"space": {"elements": 4, "tolerance": {"steepest": 0.01}}}, status=1)
    assert "steepest is singular" in log
    assert not (run / "checkpoint.h5").exists()


def test_a_grading_by_hand_has_its_sizes(answer):
    config = {
        "geometry": {"box": [[0, 4]]},
        "space": {"grading": {"sides": "east", "size": 1e-3, "growth": 1.5}},
        "time": {"end": 10, "grading": {"size": 0.01}},
        "pde": {"type": "heat", "source": 1},
        "initial": {"u": 0},
        "boundary": HELD,
    }
    found = answer("solve", config)
    lengths = 4 * np.diff(np.unique(found[KNOTS.format(0)]))
    assert 0.5e-3 < lengths[-1] <= 1e-3
    assert lengths[0] == pytest.approx(0.25)
    assert 0.005 < 10 * np.unique(found[KNOTS.format(1)])[1] <= 0.01


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--mesh-tolerance=totl=1", 'did you mean "total"'),
        ("--tolerance=totl=1", 'did you mean "total"'),
        ("--mesh-tolerance=total=-1", "--mesh-tolerance"),
        ("--mesh-tolerance=0", "--mesh-tolerance"),
        ('--set=space.tolerance={"totl": 1}', "space.tolerance"),
        ('--set=space.grading={"sides": "all"}', "size"),
    ],
)
def test_bad_tolerances_and_gradings_are_refused(answer, option, message):
    assert message in answer("solve", CORNER, option, status=2)["log"]
