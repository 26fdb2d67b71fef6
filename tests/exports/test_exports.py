"""Each export, read by a C compiler, ONNX Runtime or FMPy, against iganet-infer."""

import ctypes
import json
import os
import shutil
import subprocess
import zipfile

import fmpy
import h5py
import numpy as np
import onnx
import onnxruntime
import pytest
from fmpy.validation import validate_fmu

ODD = 'a "b" *\\ ??= %s <é&'
CONFIG = {
    "parameters": {
        "L": [1, 2],
        "wall": [290.1, 310.3],
        "fixed": 3,
        "k": {"range": [0.1, 10], "scale": "log"},
    },
    "geometry": {"box": [[0, "L"], [0, 1]]},
    "space": {"degree": 2, "elements": 5},
    "pde": {"type": "poisson", "diffusion": "k", "source": "fixed*(x - 0.7)"},
    "boundary": [{"sides": ["west", "south"], "dirichlet": "wall + sin(2*x)"}],
    "quantities": {
        "mean": {"integral": "u/L"},
        ODD: {"value": "u - wall", "at": ["L", 1]},
        "L": {"formula": "if(mean > 300, atan2(mean - 310, -k), cos(k)) + fixed"},
    },
}
NAMES = list(CONFIG["quantities"])
VARYING = ["L", "wall", "k"]
ENDS = np.array([[1, 290.1, 0.1], [2, 310.3, 10]])
STRICT = (
    "-std=c99 -O2 -pedantic -Wall -Wextra -Wconversion -Wshadow -Wdouble-promotion -Wvla -Werror"
)


def infer(iganet, run, names, cases, *options):
    np.savetxt(run / "cases.csv", cases, delimiter=",", header=",".join(names), comments="")
    iganet("infer", run, "--cases", run / "cases.csv", "--output", run / "a.h5", *options)
    return h5py.File(run / "a.h5")


@pytest.fixture(scope="module")
def run(iganet, tmp_path_factory):
    folder = tmp_path_factory.mktemp("plate")
    (folder / "a.json").write_text(json.dumps(CONFIG))
    iganet("train", "--config", "a.json", "--steps", 30, "--output", "run", cwd=folder)
    return folder / "run"


@pytest.fixture(scope="module")
def known(iganet, run):
    """Cases, and the values, bounds and Jacobians of iganet-infer."""
    inner = np.random.default_rng(4).uniform(*ENDS, (40, 3)).astype(np.float32)
    cases = np.vstack([inner, ENDS])
    with infer(
        iganet, run, VARYING, cases, "--keep", "quantities", "--through", "head", "--gradient"
    ) as file:
        values, bounds = (
            np.transpose([file[group][name] for name in NAMES])
            for group in ("quantities", "quantity_bounds")
        )
        slopes = [[file["gradients"][name][parameter] for parameter in VARYING] for name in NAMES]
        return cases, values, bounds, np.transpose(slopes, (2, 0, 1))


def compiled(source):
    library = source.with_suffix(".so")
    subprocess.run(
        ["cc", *STRICT.split(), "-shared", "-fPIC", "-o", library, source, "-lm"], check=True
    )
    return ctypes.CDLL(library)


def call(function, *arrays):
    return function(*(None if a is None else ctypes.c_void_p(a.ctypes.data) for a in arrays))


def test_c(iganet, run, known, tmp_path):
    iganet("export", run, "--output", tmp_path / "2 my-part.c")
    library = compiled(tmp_path / "2 my-part.c")
    values, bounds, slopes = np.empty(3), np.empty(3), np.empty((3, 3))
    for case, *expected in zip(*known):
        assert call(library.model_2_my_part_predict, case, values, bounds) == 0
        assert call(library.model_2_my_part_jacobian, case, slopes) == 0
        for found, wanted in zip((values, bounds, slopes), expected):
            np.testing.assert_allclose(found, wanted, rtol=1e-9, atol=1e-11)
    for outside in (2.001, np.nan):
        assert (
            call(library.model_2_my_part_predict, np.array([outside, 300, 1]), values, bounds) == 1
        )
        assert np.isnan(bounds).all()
    assert call(library.model_2_my_part_predict, ENDS[0], values, None) == 0
    names = (ctypes.c_char_p * 3).in_dll(library, "model_2_my_part_quantity_names")
    assert [name.decode() for name in names] == NAMES
    subprocess.run(["cc", "-c", "2 my-part.c"], check=True, cwd=tmp_path)
    needs = subprocess.check_output(["nm", "-uj", "2 my-part.o"], text=True, cwd=tmp_path).split()
    assert set(needs) <= {"exp", "log", "sin", "cos", "atan2", "__stack_chk_fail"}


def test_c_in_single_precision_has_bounds_that_allow_for_it(iganet, run, known, tmp_path):
    iganet("export", run, "--output", tmp_path / "m.c", "--precision", "float32")
    library = compiled(tmp_path / "m.c")
    values, bounds = np.empty((2, 3), np.float32)
    for case, wanted, least, _ in zip(*known):
        assert call(library.m_predict_f, case.astype(np.float32), values, bounds) == 0
        assert (abs(values - wanted) <= bounds).all()
        assert (bounds > 0.99 * least).all()
        np.testing.assert_allclose(values, wanted, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("precision", ["float64", "float32"])
def test_onnx(iganet, run, known, tmp_path, precision):
    cases, values, bounds, _ = known
    iganet("export", run, "--output", tmp_path / "m.onnx", "--precision", precision)
    onnx.checker.check_model(tmp_path / "m.onnx", full_check=True)
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    assert json.loads(session.get_modelmeta().custom_metadata_map["quantities"]) == NAMES
    inputs = np.vstack([cases, [3, 300, 1]]).astype(np.float32)
    found, found_bounds = session.run(["quantities", "bounds"], {"parameters": inputs})
    tolerance = 2e-6 if precision == "float64" else 1e-4
    np.testing.assert_allclose(found[:-1], values, rtol=tolerance, atol=tolerance)
    assert (found_bounds[:-1] > 0.99 * bounds).all()
    assert (abs(found[:-3] - values[:-2]) <= found_bounds[:-3]).all()
    assert np.isnan(found_bounds[-1]).all()
    assert session.run(None, {"parameters": inputs[:1]})[0].shape == (1, 3)


@pytest.mark.parametrize("version", ["2", "3.0"])
def test_fmu(iganet, run, known, tmp_path, version):
    cases, values, bounds, slopes = known
    path = str(tmp_path / "part.fmu")
    iganet("export", run, "--output", path, "--fmi", version)
    assert validate_fmu(path) == []
    description = fmpy.read_model_description(path)
    variables = description.modelVariables
    assert description.fmiVersion[0] == version[0]
    assert [(v.name, float(v.min), float(v.max)) for v in variables[:3]] == list(
        zip(VARYING, *ENDS)
    )
    outputs = [v.name for v in variables if v.causality == "output"]
    assert outputs == ["mean", ODD, "L_", *(f"{name}_bound" for name in NAMES)]

    signal = np.array(
        [(0, *cases[0]), (1, *cases[1])], dtype=[(n, float) for n in ["time", *VARYING]]
    )
    result = fmpy.simulate_fmu(path, input=signal, stop_time=2, output_interval=0.5)
    assert [result[name][-1] for name in outputs] == pytest.approx(
        [*values[1], *bounds[1]], rel=1e-9
    )

    instance = fmpy.instantiate_fmu(fmpy.extract(path, tmp_path / "files"), description)
    instance.enterInitializationMode()
    (instance.setReal if version == "2" else instance.setFloat64)([0, 1, 2], cases[2])
    derivatives = instance.getDirectionalDerivative([3, 4, 5], [2, 0], [1.0, 2.0])
    assert derivatives == pytest.approx(slopes[2] @ [2, 0, 1], rel=1e-8)
    instance.freeInstance()
    with zipfile.ZipFile(path) as archive:
        compiled(tmp_path / archive.extract("sources/part.c", tmp_path / "again"))


FLOW = {
    "parameters": {"a": [1, 1.5], "speed": [1, 2]},
    "geometry": {"box": [[0, "a"], [0, 1]], "map": ["x", "y*(1 + 0.2*(a - 1)*x)"]},
    "space": {"degree": 2, "elements": 3},
    "pde": {"type": "stokes", "viscosity": 1, "force": ["speed*y", "x"]},
    "boundary": [{"sides": "all", "field": "u", "dirichlet": 0}],
}
PATCHES = CONFIG | {
    "geometry": {"patches": [{"box": [[0, 0.5], [0, 1]]}, {"box": [[0.5, "L"], [0, 1]]}]},
    "boundary": [{"sides": ["0:u0", "1:v0"], "dirichlet": "wall + sin(2*x)"}],
}


@pytest.mark.parametrize(
    "config",
    [
        PATCHES,
        FLOW
        | {
            "model": {"width": 8, "depth": 3, "activation": "gelu"},
            "training": {"strategy": "replay"},
        },
        FLOW | {"model": {"width": 8, "depth": 1}, "training": {"strategy": "fresh"}},
    ],
    ids=["radial", "reduced", "full"],
)
def test_coefficients(iganet, train, tmp_path, config):
    run, _ = train(config, "--steps", 20)
    ranges = {name: own for name, own in config["parameters"].items() if name != "fixed"}
    ends = np.transpose([own["range"] if isinstance(own, dict) else own for own in ranges.values()])
    cases = np.random.default_rng(5).uniform(*ends, (5, len(ranges))).astype(np.float32)
    with infer(iganet, run, ranges, cases) as file:
        fields = [
            file["spline/fields"][name] for name in ("u", "p") if name in file["spline/fields"]
        ]
        wanted = np.hstack(
            [
                patch["coefficients"][:].reshape(5, -1)
                for field in fields
                for patch in field.values()
            ]
        )
    iganet("export", run, "--keep", "all", "--output", tmp_path / "m.c", tmp_path / "m.onnx")
    tolerance = 1e-5 * np.ptp(wanted, axis=1).max()
    library, found = compiled(tmp_path / "m.c"), np.empty(wanted.shape[1])
    for case, row in zip(cases.astype(float), wanted):
        assert call(library.m_coefficients, case, found, None) == 0
        np.testing.assert_allclose(found, row, rtol=0, atol=tolerance)
    (found,) = onnxruntime.InferenceSession(tmp_path / "m.onnx").run(
        ["coefficients"], {"parameters": cases}
    )
    np.testing.assert_allclose(found, wanted, rtol=2e-7, atol=tolerance)


def test_a_released_perceptron_gains_a_head_and_bounds_by_resuming(iganet, root, tmp_path):
    old = root / "tests" / "formats" / "1"
    shutil.copy(old / "perceptron_flow_checkpoint.h5", tmp_path / "checkpoint.h5")
    assert "--resume" in iganet("export", tmp_path, "--output", tmp_path / "m.c", status=2).stderr
    with infer(iganet, tmp_path, ["Re"], [250]) as file:
        before, error = file["quantities/total"][0], file["quantity_errors/total"][0]
    iganet("train", "--config", old / "perceptron_flow.json", "--output", tmp_path, "--resume")
    iganet("export", tmp_path, "--output", tmp_path / "m.c")
    value, bound = np.empty((2, 1))
    assert call(compiled(tmp_path / "m.c").m_predict, np.array([250.0]), value, bound) == 0
    assert value[0] == pytest.approx(before, rel=1e-5)
    assert error < bound[0] < 0.2 * before


def test_refusals_name_their_cause_and_lose_nothing(iganet, run, root, tmp_path):
    for name in ("mine.h", "main.c"):
        (tmp_path / name).write_text("int mine;\n")
    old = root / "tests" / "formats" / "1"
    for source, arguments, cause in [
        (run, ["a.c", "a.txt"], "unknown format"),
        (run, ["mine.c"], "would be lost"),
        (run, ["main.c"], "would be lost"),
        (run, ["a.fmu", "--keep", "all"], "only the quantities"),
        (run, ["a.c", "--keep", "all", "--precision", "float32"], "cancel"),
        (old / "unet_function_checkpoint.h5", ["a.c"], "a whole function"),
        (old / "unet_shapes_checkpoint.h5", ["a.onnx"], "shape from a file"),
    ]:
        assert (
            cause in iganet("export", source, "--output", *arguments, status=2, cwd=tmp_path).stderr
        )
    without = os.environ | {"CC": "no-such-compiler"}
    assert (
        "C compiler"
        in iganet("export", run, "--output", "a.fmu", status=1, cwd=tmp_path, env=without).stderr
    )
    assert {path.name for path in tmp_path.iterdir()} == {"mine.h", "main.c"}
