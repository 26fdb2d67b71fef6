"""Quantities straight from the parameters, their bounds, and the spot checks of a large sweep."""

import json
import shutil

import h5py
import numpy as np
import pytest

# u = 300 + q x (L - x) / (2 k), which quadratic splines hold exactly.
ROD = {
    "parameters": {
        "L": [1, 2],
        "q": [-1, 3],
        "k": {"range": [0.1, 10], "scale": "log"},
        "wall": 300,
    },
    "geometry": {"box": [[0, "L"]]},
    "space": {"degree": 2, "elements": 4},
    "pde": {"type": "poisson", "diffusion": "k", "source": "q"},
    "boundary": [{"sides": "all", "dirichlet": "wall"}],
    "quantities": {
        "middle": {"value": "u", "at": ["L/2"]},
        "rise": {"integral": "u - wall"},
        "ratio": {"formula": "rise/L + middle"},
    },
}
PLATE = {
    "parameters": {"cx": [0.3, 0.7], "cy": [0.3, 0.7], "wall": [1, 2]},
    "geometry": {"box": [[0, 1], [0, 1]]},
    "space": {"degree": 2, "elements": 8},
    "pde": {"type": "poisson", "source": "20*exp(-((x - cx)^2 + (y - cy)^2)/0.1)"},
    "boundary": [{"sides": "all", "dirichlet": "wall*x"}],
    "quantities": {"mean": {"integral": "u"}, "probe": {"value": "u", "at": [0.4, 0.6]}},
}


def trained(iganet, folder, config, steps):
    (folder / "a.json").write_text(json.dumps(config))
    iganet("train", "--config", "a.json", "--steps", steps, "--output", "run", cwd=folder)
    return folder / "run"


@pytest.fixture(scope="module")
def rod(iganet, tmp_path_factory):
    return trained(iganet, tmp_path_factory.mktemp("rod"), ROD, 40)


@pytest.fixture(scope="module")
def plate(iganet, tmp_path_factory):
    return trained(iganet, tmp_path_factory.mktemp("plate"), PLATE, 40)


def rise(found):
    length, q, k = (found[f"parameters/{name}"] for name in "Lqk")
    return q * length**3 / (12 * k)


def test_the_head_is_as_accurate_as_the_fields_and_within_its_bounds(answer, rod):
    common = ["--sample", 4000, "--estimates", 0, "--keep", "quantities"]
    head = answer("infer", rod, *common)
    fields = answer("infer", rod, *common, "--through", "fields")
    assert not np.array_equal(head["quantities/rise"], fields["quantities/rise"])
    error, error_of_fields = (abs(f["quantities/rise"] - rise(f)) for f in (head, fields))
    assert error.mean() < max(3 * error_of_fields.mean(), 1e-6)
    assert (error <= head["quantity_bounds/rise"]).mean() > 0.96
    assert head["error_bound"] == pytest.approx(fields["error_bound"], rel=1e-7)
    parts = head["quantities/rise"] / head["parameters/L"] + head["quantities/middle"]
    assert head["quantities/ratio"] == pytest.approx(parts, rel=1e-14)


def test_an_estimate_is_that_of_the_value_beside_it(answer, plate):
    common = ["--sample", 50, "--keep", "quantities"]
    head = answer("infer", plate, *common, "--through", "head")
    exact = answer("infer", plate, *common, "--tolerance", 1e-12)
    error = abs(head["quantities/mean"] - exact["quantities/mean"])
    assert head["quantity_errors/mean"] == pytest.approx(error, abs=0.2 * error.mean())


@pytest.mark.parametrize("change", ["L=2.3", "wall=310"])
def test_outside_the_ranges_the_fields_answer_without_a_bound(answer, rod, change):
    head = answer("infer", rod, "--param", change, "--keep", "quantities", "--through", "head")
    fields = answer("infer", rod, "--param", change)
    assert head["quantities/middle"] == pytest.approx(fields["quantities/middle"], rel=1e-12)
    assert np.isnan(head["quantity_bounds/middle"]).all()


@pytest.mark.parametrize("fixed", [[], ["--param", "wall=1.5"]])
def test_points_and_grids_from_the_modes_are_those_of_the_fields(answer, plate, tmp_path, fixed):
    (tmp_path / "points.csv").write_text("x,y\n0.2,0.3\n1,0.5\n2,2\n")
    common = ["--sample", 2000, "--estimates", 0, "--keep", "quantities", "--grid", 4, *fixed]
    common += ["--points", tmp_path / "points.csv", "--through"]
    head, fields = (answer("infer", plate, *common, way) for way in ("head", "fields"))
    for name in ("points/u", "points/inside", "grid/u", "grid/x"):
        np.testing.assert_allclose(head[name], fields[name], atol=1e-6)


def test_a_large_sweep_has_spot_checks_that_expose_false_bounds(answer, plate, tmp_path):
    common = ["--sample", 150_000, "--keep", "quantities"]
    sound = answer("infer", plate, *common)
    assert 0 < sound["estimated"].sum() < 15_000
    assert np.isfinite(sound["quantity_bounds/mean"]).all()
    assert "contradict" not in sound["log"]
    shutil.copytree(plate, tmp_path / "false")
    with h5py.File(tmp_path / "false" / "checkpoint.h5", "r+") as file:
        file["head/trend"][-1, 0] += 0.01
    assert "contradict the bound on mean" in answer("infer", tmp_path / "false", *common)["log"]


def test_a_head_that_misses_a_kink_is_passed_over(train, answer):
    config = PLATE | {"quantities": {"kinked": {"max": "abs(sin(9*cx)*u - cos(11*cy))"}}}
    run, log = train(config, "--steps", 20)
    assert "less accurate than the fields" in log
    assert json.loads((run / "summary.json").read_text())["head"]["accuracy"] == "rough"
    common = ["--sample", 500, "--estimates", 0, "--keep", "quantities"]
    usual, head = answer("infer", run, *common), answer("infer", run, *common, "--through", "head")
    error = abs(head["quantities/kinked"] - usual["quantities/kinked"])
    assert error.mean() > 1e-3
    assert (error <= head["quantity_bounds/kinked"]).mean() > 0.95


def test_a_quantity_that_is_partly_undefined_gets_no_head(train, answer, iganet, tmp_path):
    run, _ = train(ROD | {"quantities": {"far": {"value": "u", "at": [1.5]}}}, "--steps", 10)
    found = answer("infer", run, "--sample", 200, "--keep", "quantities")
    assert (np.isnan(found["quantities/far"]) == (found["parameters/L"] < 1.5)).all()
    refusal = iganet("export", run, "--output", tmp_path / "a.c", status=2).stderr
    assert "no number in a part of the ranges" in refusal
