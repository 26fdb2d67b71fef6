"""Quantities and gradients from Python, as an optimiser uses them."""

import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from conftest import BUILD, ROOT
from scipy import optimize

if not list((BUILD / "python" / "iganet").glob("_native*.so")):
    pytest.skip("the build has no Python module", allow_module_level=True)
sys.path.insert(0, str(BUILD / "python"))
import iganet as ig

# The mean is largest with the source in the middle.
PLATE = {
    "parameters": {"cx": [0.2, 0.9], "width": 0.1, "cy": [0.3, 0.8]},
    "geometry": {"box": [[0, 1], [0, 1]]},
    "space": {"degree": 2, "elements": 8},
    "pde": {"type": "poisson", "source": "100*exp(-((x - cx)^2 + (y - cy)^2)/width)"},
    "boundary": [{"sides": "all", "dirichlet": 0}],
    "quantities": {"mean": {"integral": "u"}, "peak": {"value": "u", "at": [0.5, 0.5]}},
}
RANGES = [(0.2, 0.9), (0.3, 0.8)]


@pytest.fixture(
    scope="module", params=[{}, {"model": {"width": 24, "depth": 2}}], ids=["radial", "perceptron"]
)
def model(request, tmp_path_factory):
    steps = 400 if request.param else 30
    run = ig.train(PLATE | request.param, tmp_path_factory.mktemp("plate"), steps=steps, threads=1)
    return ig.Model(run.folder, threads=2)


def test_arrays_give_what_predict_does(model):
    assert (model.varying, model.quantity_names) == (["cx", "cy"], ["mean", "peak"])
    cases = np.random.default_rng(0).uniform(*np.transpose(RANGES), (3000, 2))
    values, bounds = model.quantities(cases)
    slopes = model.jacobian(cases)
    named = model.predict({"cx": cases[:, 0], "cy": cases[:, 1]}, estimate=False, gradient=True)
    assert values[:, 0] == pytest.approx(named["quantities/mean"], rel=1e-11)
    assert bounds[:, 1] == pytest.approx(named["quantity_bounds/peak"], rel=1e-11)
    assert slopes[:, 1, 0] == pytest.approx(named["gradients/peak/cx"], rel=1e-11)
    with ThreadPoolExecutor(4) as pool:
        singly = list(pool.map(lambda case: model.quantities(case)[0], cases[:500]))
    assert (singly == values[:500]).all()
    assert (
        model.quantities(np.asfortranarray(cases.reshape(3, -1, 2)))[0][0] == values[:1000]
    ).all()
    assert model.quantities(np.empty((0, 2)))[0].shape == (0, 2)
    assert np.isfinite(model.quantities(np.float32(RANGES).T)[1]).all()


@pytest.mark.parametrize("spline", [False, True])
def test_scipys_own_differences_give_the_slopes(model, spline):
    def answer(x, **options):
        return model.predict({"cx": x[0], "cy": x[1]}, estimate=False, spline=spline, **options)

    slopes = optimize.approx_fprime([0.3, 0.7], lambda x: answer(x)["quantities/mean"][0])
    exact = answer([0.3, 0.7], gradient=True)
    assert slopes == pytest.approx(
        [exact[f"gradients/mean/{name}"][0] for name in model.varying], rel=1e-3
    )
    best = optimize.minimize(lambda x: -answer(x)["quantities/mean"][0], [0.8, 0.4], bounds=RANGES)
    assert best.x == pytest.approx([0.5, 0.5], abs=0.01)


def test_the_solver_has_gradients_too():
    solver = ig.Solver(PLATE, threads=1)
    found = solver.solve({"cx": [0.4 - 1e-3, 0.4, 0.4 + 1e-3]}, gradient=True)
    means = found["quantities/mean"]
    assert found["gradients/mean/cx"][1] == pytest.approx((means[2] - means[0]) / 2e-3, rel=1e-4)


def test_bad_arrays_are_told_of(model):
    with pytest.raises(ig.InputError, match=r"must be \(cases, 2\) for cx, cy"):
        model.quantities([[0.5, 0.1, 0.5]])
    with pytest.raises(ig.InputError, match="cy: the value at index 1 is nan"):
        model.quantities([[0.5, 0.5], [0.5, np.nan]])
    with pytest.warns(UserWarning, match=r"cx = 5.0 is outside its range \[0.2, 0.9\]"):
        values, bounds = model.quantities([[0.9, 0.5], [5, 0.5]])
    assert (values[0] == values[1]).all()
    assert np.isnan(bounds).tolist() == [[False, False], [True, True]]


def test_the_head_claims_no_true_error(tmp_path):
    run = ig.train(PLATE | {"exact": "x*y"}, tmp_path / "run", steps=30, threads=1)
    cases = {"cx": np.linspace(0.2, 0.9, 100_001), "cy": 0.5}
    results = ig.Model(run.folder, threads=1).predict(cases, estimate=False)
    assert "true_error" not in results


def test_a_model_without_a_head_answers_through_its_fields():
    old = ig.Model(ROOT / "tests/formats/1/perceptron_flow_checkpoint.h5", threads=1)
    values, bounds = old.quantities([[199.99], [200], [200.01]])
    assert values[1, 0] == pytest.approx(old.predict({"Re": 200})["quantities/total"][0], rel=1e-12)
    assert np.isnan(bounds).all()
    assert old.jacobian([200])[0, 0] == pytest.approx(
        (values[2, 0] - values[0, 0]) / 0.02, rel=1e-5
    )
    assert old.jacobian([1e6])[0, 0] == 0
    with pytest.raises(ig.InputError, match="whole function"):
        ig.Model(ROOT / "tests/formats/1/unet_function_checkpoint.h5").quantities([1])
