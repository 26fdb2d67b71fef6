"""The statistics of --sample, and error estimates on a sample of the cases."""

import json

import h5py
import numpy as np
import pytest

ROD = {
    "geometry": {"box": [[0, 1]]},
    "space": {"degree": 2, "elements": 2},
    "boundary": [{"sides": "all", "dirichlet": 0}],
}


def test_statistics_are_those_of_ishigami_and_homma(iganet, tmp_path):
    config = ROD | {
        "parameters": {
            "a": [-np.pi, np.pi],
            "b": [-np.pi, np.pi],
            "c": [-np.pi, np.pi],
            "k": {"range": [0.01, 100], "scale": "log"},
            "held": [0, 1],
        },
        "pde": {"type": "poisson", "source": 1},
        "quantities": {
            "f": {"integral": "1e6 + sin(a) + 7*sin(b)^2 + 0.1*c^4*sin(a)"},
            "g": {"integral": "log(k)"},
            "partly": {"integral": "sqrt(a)"},
            "fixed": {"integral": "held"},
        },
    }
    (tmp_path / "a.json").write_text(json.dumps(config))
    arguments = "--config a.json --sample 20000 --param held=0.5 --output a.h5"
    printed = iganet("solve", *arguments.split(), cwd=tmp_path).stdout
    with h5py.File(tmp_path / "a.h5") as file:
        for name in ("f", "partly"):
            values, found = file["quantities"][name][:], file["statistics"][name]
            assert found["cases"][()] == np.isfinite(values).sum()
            assert found["mean"][()] == pytest.approx(np.nanmean(values), rel=1e-12)
            assert found["std"][()] == pytest.approx(np.nanstd(values, ddof=1), rel=1e-12)
            for key, percent in {"min": 0, "p5": 5, "p50": 50, "p99": 99, "max": 100}.items():
                assert found[key][()] == pytest.approx(np.nanpercentile(values, percent), rel=1e-12)

        def shares(name):
            return {k: v[()] for k, v in file[f"statistics/{name}/sensitivity"].items()}

        assert shares("f") == pytest.approx({"a": 0.3139, "b": 0.4424, "c": 0, "k": 0}, abs=0.006)
        assert shares("g") == pytest.approx({"a": 0, "b": 0, "c": 0, "k": 1}, abs=1e-10)
        assert shares("partly") == pytest.approx({"a": 1, "b": 0, "c": 0, "k": 0}, abs=1e-10)
    assert "f: b 4" in printed
    assert "fixed: unknown" in printed


@pytest.fixture(scope="module")
def rod(iganet, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rod")
    config = ROD | {
        "parameters": {"k": [1, 2]},
        "pde": {"type": "poisson", "source": 1, "diffusion": "k"},
        "quantities": {"mean": {"integral": "u"}},
    }
    (folder / "a.json").write_text(json.dumps(config))
    iganet("train", "--config", "a.json", "--steps", 20, "--output", "run", cwd=folder)
    return folder


def test_a_sample_of_estimates_changes_no_answer(iganet, rod):
    common = ["run", "--sample", 1000, "--output"]
    iganet("infer", *common, "all.h5", cwd=rod)
    log = iganet("infer", *common, "some.h5", "--estimates", 30, cwd=rod).stderr
    assert "in a sample of 30" in log
    with h5py.File(rod / "all.h5") as every, h5py.File(rod / "some.h5") as some:
        chosen = np.flatnonzero(some["estimated"])
        assert len(chosen) == 30
        assert set(np.diff(chosen)) == {33, 34}
        assert np.isnan(some["error_estimate"]).sum() == 970
        assert some["error_estimate"][chosen] == pytest.approx(every["error_estimate"][chosen])
        assert some["quantities/mean"][:] == pytest.approx(every["quantities/mean"][:])


def test_a_large_sweep_says_that_it_takes_a_sample(iganet, rod):
    log = iganet("infer", "run", "--sample", 100_001, "--output", "many.csv", cwd=rod).stderr
    assert "of the 100001 cases get an error estimate" in log
    iganet("infer", "run", "--sample", 100, "--output", "few.csv", cwd=rod)
    many, few = (np.loadtxt(rod / f"{n}.csv", delimiter=",", skiprows=1) for n in ("many", "few"))
    assert many[:100, :2] == pytest.approx(few[:, :2], rel=1e-5)


def test_the_log_of_a_run_is_not_overwritten(iganet, rod):
    log = iganet("infer", "run", "--output", "run/metrics.csv", status=2, cwd=rod).stderr
    assert "the log of a run" in log


def test_a_case_outside_the_ranges_is_checked_though_not_in_the_sample(iganet, rod):
    (rod / "cases.csv").write_text("k\n1\n-1\n2\n")
    log = iganet("infer", "run", "--cases", "cases.csv", "--estimates", 1, status=2, cwd=rod).stderr
    assert "pde.diffusion" in log
