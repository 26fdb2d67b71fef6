"""Each quantity has its errors in its own units, whatever the offset of its field."""

import csv
import json

import numpy as np
import pytest

PLATE = {
    "parameters": {"L": [1, 3], "nu": [0.1, 0.4], "f": [-1, 1]},
    "geometry": {"box": [[0, "L"], [0, 1]]},
    "space": {"elements": 5},
    "pde": {"type": "elasticity", "young": 100, "poisson_ratio": "nu", "force": ["f*y", "x"]},
    "boundary": [{"sides": "west", "dirichlet": 0}],
    "quantities": {
        "tip": {"value": "u[1]", "at": ["L", 1]},
        "sxx": {"value": "stress[0][0]", "at": ["L/2", 0.2]},
        "most": {"max": "von_mises"},
        "held": {"flux": "u", "component": 1, "sides": "west"},
        "ratio": {"formula": "most/tip"},
    },
}


def slab(ambient):
    return {
        "parameters": {"P": [2, 20], "k": [100, 400], "h": {"range": [50, 500], "scale": "log"}},
        "geometry": {"box": [[0, 0.015]]},
        "space": {"elements": 4},
        "pde": {"type": "poisson", "diffusion": "k", "source": "P*1e4"},
        "boundary": [{"sides": "east", "robin": {"alpha": "h", "value": f"h*{ambient}"}}],
        "quantities": {"rise": {"max": f"u - {ambient}"}},
    }


def test_the_errors_of_a_network_are_its_distances_to_the_solver(answer, train):
    run, log = train(PLATE, "--steps", 60)
    found, right = answer("infer", run, "--sample", 100), answer("solve", PLATE, "--sample", 100)
    summary = json.loads((run / "summary.json").read_text())["quantities"]
    for name in PLATE["quantities"]:
        actual = np.abs(found[f"quantities/{name}"] - right[f"quantities/{name}"])
        ratio = found[f"quantity_errors/{name}"] / actual
        assert np.mean((ratio > 0.5) & (ratio < 2)) >= 0.95, name
        assert summary[name]["mean_error"] == pytest.approx(actual.mean(), rel=0.6)
        assert f"Error in {name}" in log

    options = ["--tolerance", "most=1e-4", "--tolerance", "held=1e-7"]
    found = answer("infer", run, "--sample", 100, *options)
    for name, tolerance in (("most", 1e-4), ("held", 1e-7)):
        assert found[f"quantity_errors/{name}"].max() <= tolerance
        assert found[f"quantities/{name}"] == pytest.approx(
            right[f"quantities/{name}"], abs=2 * tolerance
        )
    assert "most" in answer("infer", run, "--tolerance", "most=1e-30", status=1)["log"]


def test_errors_are_in_the_table_and_in_csv(iganet, tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(slab(0)))
    options = ["solve", "--config", "a.json", "--mesh-error"]
    printed = iganet(*options, cwd=tmp_path).stdout.split()
    iganet(*options, "--output", "a.csv", cwd=tmp_path)
    with (tmp_path / "a.csv").open() as file:
        row = next(csv.DictReader(file))
    for name in ("rise_error", "rise_mesh_error"):
        assert name in printed
        assert 0 <= float(row[name]) < 1e-6


def test_kelvin_trains_and_validates_as_the_rise_does(answer, train):
    errors = {}
    for ambient in (0, 300):
        run, _ = train(slab(ambient), "--steps", 300, name=f"run{ambient}")
        found = answer("infer", run, "--sample", 200)
        p, k, h = (found[f"parameters/{name}"] for name in "Pkh")
        right = p * 1e4 * 0.015 * (1 / h + 0.0075 / k)
        errors[ambient] = np.mean(np.abs(found["quantities/rise"] / right - 1))
        stated = json.loads((run / "summary.json").read_text())["validation_mean_error"]
        assert 0.3 < stated / errors[ambient] < 3
        assert 0.3 < found["error_of_rise"].mean() / errors[ambient] < 3
    assert errors[300] < 3 * errors[0]
    corner = answer("infer", run, "--param=P=2", "--param=k=400", "--param=h=500")
    assert corner["quantities/rise"] == pytest.approx(0.605625, rel=1e-3)
    assert corner["error_estimate"] < 0.01 * corner["error_of_rise"]


def test_an_offset_hides_no_warning(answer, train):
    run, _ = train(slab(3e5), "--steps", 5)
    found = answer("infer", run, "--param=k=2", "--param=P=2")
    assert found["error_estimate"] < 1e-3
    assert "of the rise above the field's offset" in found["log"]
