"""iganet-infer --fit, against closed forms and SciPy's least squares.

Without --tolerance a fit may stop after one step, up to 3e-5 off, as the network happens to be.
"""

import json

import h5py
import numpy as np
import pytest
from scipy import optimize, stats

# Each solution is a polynomial that the space holds, so the closed form is the solver's answer.
ROD = {
    "parameters": {
        "L": [1, 2],
        "q": [1, 5],
        "k": {"range": [0.1, 10], "scale": "log"},
        "tilt": [-1, 2],
        "idle": [0, 1],
    },
    "geometry": {"box": [[0, "L"]]},
    "space": {"degree": 2, "elements": 2},
    "pde": {"type": "poisson", "diffusion": "k", "source": "q"},
    "boundary": [
        {"sides": ["west"], "dirichlet": 300},
        {"sides": ["east"], "dirichlet": "300 + tilt^2"},
    ],
    "quantities": {"spare": {"integral": "idle"}},
}
CHANNEL = {
    "parameters": {"mu": {"range": [10, 1000], "scale": "log"}, "speed": [0.001, 0.01]},
    "geometry": {"box": [[0, 0.04], [0, 0.01]]},
    "space": {"degree": 2, "elements": 2},
    "pde": {"type": "stokes", "viscosity": "mu"},
    "boundary": [
        {"sides": ["west"], "field": "u", "dirichlet": ["4e4*speed*y*(0.01 - y)", 0]},
        {"sides": ["south", "north"], "field": "u", "dirichlet": 0},
    ],
}
THROW = {
    "parameters": {"v0": [1, 5], "g": [5, 15], "push": {"function": {"length": 0.5, "std": 1}}},
    "time": {"end": 1, "elements": 2},
    "model": {"type": "perceptron"},
    "pde": {"fields": {"h": "scalar"}, "equations": ["dt(h) = v0 + push"]},
    "initial": {"h": "0*g"},
}
X = np.linspace(0.1, 1.2, 12)


def rod(x, L=1.5, q=3, k=0.7, tilt=1.2):
    return 300 + q * x * (L - x) / (2 * k) + tilt**2 * x / L


@pytest.fixture(scope="module")
def models(iganet, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fit")
    for name, config, steps in ("rod", ROD, 300), ("channel", CHANNEL, 50), ("throw", THROW, 1):
        model = {"width": 32, "depth": 2, **config.get("model", {})}
        (folder / "config.json").write_text(json.dumps({**config, "model": model}))
        options = "--steps", steps, "--output", folder / name, "--threads", 1
        iganet("train", "--config", folder / "config.json", *options)
    return folder


@pytest.fixture
def fit(iganet, models, tmp_path):
    """Fits a table, given as columns or as bytes. Returns the numbers of the results and the run."""

    def run(table, *options, model="rod", status=0, **fixed):
        path, output = tmp_path / "measured.csv", tmp_path / "fit.h5"
        if isinstance(table, dict):
            rows = np.column_stack(np.broadcast_arrays(*table.values()))
            np.savetxt(path, rows, delimiter=",", header=",".join(table), comments="")
        else:
            path.write_bytes(table)
        for name, value in fixed.items():
            options += "--param", f"{name}={value}"
        options += "--output", output, "--threads", 1, "--quiet"
        done = iganet("infer", models / model, "--fit", path, *options, status=status)
        found = {}
        if status == 0:
            with h5py.File(output) as file:
                for group in "parameters", "fit":
                    file[group].visititems(
                        lambda name, item: (
                            found.update({name: item[...].squeeze()[()]})
                            if isinstance(item, h5py.Dataset)
                            else None
                        )
                    )
        return found, done

    return run


def test_exact_data_give_shape_and_material(fit):
    table = {"x": X, "u": rod(X)}
    found, done = fit(table, q=3, tilt=1.2, idle=0)
    for name, truth in ("L", 1.5), ("k", 0.7):
        assert abs(found[name] - truth) <= 2 * found[f"standard_error/{name}"] < 1e-4
    assert "standard error" in done.stdout and "misfit of u" in done.stdout
    assert not done.stderr
    found, _ = fit(table, "--tolerance", 1e-10, q=3, tilt=1.2, idle=0)
    assert [found["L"], found["k"]] == pytest.approx([1.5, 0.7], rel=1e-10)
    assert found["misfit"] < 1e-10


@pytest.mark.parametrize("seed", range(2))
def test_noisy_data_give_scipys_fit_and_errors(fit, seed):
    random = np.random.default_rng(seed)
    truth = random.uniform([1.4, 0.3], [1.8, 1])
    sigma = random.uniform(0.01, 0.03, X.size) if seed % 2 else None
    u = rod(X, truth[0], 3, truth[1]) + random.normal(0, 0.02 if sigma is None else sigma, X.size)
    best, covariance = optimize.curve_fit(
        lambda x, L, k: rod(x, L, 3, k), X, u, truth, sigma, absolute_sigma=sigma is not None
    )
    errors = np.sqrt(np.diag(covariance))
    table = {"x": X, "u": u}
    if sigma is None:
        errors *= stats.t.ppf(stats.norm.cdf(2), X.size - 2) / 2
    else:
        table["sigma"] = sigma
    found, _ = fit(table, "--seed", seed, q=3, tilt=1.2, idle=0)
    assert np.all(abs([found["L"], found["k"]] - best) < 0.02 * errors)
    assert [found["standard_error/L"], found["standard_error/k"]] == pytest.approx(errors, rel=1e-3)
    residuals = rod(X, found["L"], 3, found["k"]) - u
    assert found["residuals/u"] == pytest.approx(residuals, abs=1e-10)
    assert found["misfit"] == pytest.approx(np.sqrt(np.mean(residuals**2)) / u.std(), rel=1e-10)


def test_a_sensor_on_the_moving_end(fit):
    x = np.array([0.3, 0.9, 1.4, 1.97])
    found, done = fit({"x": x, "u": rod(x, L=1.97)}, "--tolerance", 1e-10, q=3, tilt=1.2, idle=0)
    assert [found["L"], found["k"]] == pytest.approx([1.97, 0.7], rel=1e-9)
    assert not done.stderr


def test_idle_and_confounded_parameters_are_named(fit):
    found, done = fit({"x": X, "u": rod(X)}, L=1.5)
    assert found["q"] / found["k"] == pytest.approx(3 / 0.7, rel=1e-10)
    assert "do not determine idle: it changes none" in done.stderr
    assert "do not determine q: a change of k" in done.stderr
    for name in "q", "k", "idle":
        assert found[f"standard_error/{name}"] == np.inf and not found[f"determined/{name}"]
    assert found["determined/tilt"] and found["tilt"] == pytest.approx(1.2, rel=1e-10)


def test_a_mirrored_fit_is_named(fit):
    found, done = fit({"x": X, "u": rod(X, tilt=0.6)}, L=1.5, q=3, idle=0)
    assert "do not determine tilt: another fit is as good" in done.stderr
    assert abs(found["tilt"]) == pytest.approx(0.6) and 2 * found["standard_error/tilt"] > 1.2
    assert found["determined/k"]


def test_too_few_measurements(fit):
    _, done = fit({"x": [1], "u": rod(1)}, q=3, tilt=1.2, idle=0)
    assert "with 1 measurement for 2 unknowns" in done.stderr
    found, done = fit({"x": [1], "u": rod(1)}, L=1.5, q=3, tilt=1.2, idle=0)
    assert found["k"] == pytest.approx(0.7, rel=1e-4) and np.isnan(found["standard_error/k"])
    assert "no measurement is left over" in done.stderr


def test_data_that_the_model_cannot_explain(fit):
    found, done = fit({"x": X, "u": rod(X, q=6)}, L=1.5, k=0.7, tilt=1.2, idle=0)
    assert found["q"] == 5 and "q is at the upper end of its range" in done.stderr
    wavy = {"x": X, "u": rod(X) + np.sin(12 * X)}
    for table in wavy, {**wavy, "sigma": 0.01}:
        found, done = fit(table, L=1.5, k=0.7, tilt=1.2, idle=0)
        assert "cannot explain the data" in done.stderr and found["standard_error/q"] > 0.1


def test_a_long_table(fit):
    random = np.random.default_rng(0)
    x = random.uniform(0, 1.4, 3000)
    u = rod(x) + random.normal(0, 0.05, x.size)
    best, _ = optimize.curve_fit(lambda x, L, k: rod(x, L, 3, k), x, u, [1.5, 0.7])
    found, _ = fit({"x": x, "u": u}, q=3, tilt=1.2, idle=0)
    assert [found["L"], found["k"]] == pytest.approx(best, rel=1e-4)


def test_fields_of_different_size_have_their_own_noise(fit):
    random = np.random.default_rng(1)
    x, y = random.uniform(0, [[0.04], [0.01]], (2, 30))
    shape, slope = 4e4 * y * (0.01 - y), 8e4 * (0.04 - x)
    u = 0.004 * shape + random.normal(0, 1e-7, x.size)
    p = 200 * 0.004 * slope + random.normal(0, 1, x.size)
    found, _ = fit({"P": p, "u_x": u, "y": y, "x": x, "u[1]": 0}, model="channel")
    for name, truth, most in ("speed", 0.004, 1e-7), ("mu", 200, 0.05):
        assert abs(found[name] - truth) < 3 * found[f"standard_error/{name}"] < 3 * most


def test_an_ode_with_a_function_that_holds_an_unknown(fit):
    t = np.linspace(0.1, 1, 5)
    table = {"t": t, "h": 3 * t - 9.81 * t**2 / 2}
    found, _ = fit(table, model="throw", push="-g*t")
    assert [found["v0"], found["g"]] == pytest.approx([3, 9.81], rel=1e-10)
    assert "--param 'push=FORMULA'" in fit(table, model="throw", status=2)[1].stderr
    late = {"t": [0.5, 2], "h": 1}
    assert "outside the time" in fit(late, model="throw", push=0, status=2)[1].stderr


def test_a_sensor_on_the_boundary_may_have_rounded_coordinates(fit):
    table = {"x": [*X, 1.502], "u": rod(np.array([*X, 1.5]))}
    _, done = fit(table, L=1.5, k=0.7, tilt=1.2, idle=0)
    assert float(done.stdout.splitlines()[1].split()[1]) == pytest.approx(3, rel=1e-5)


def test_points_on_a_surface_in_time(iganet, tmp_path):
    ramp = {
        "geometry": {"box": [[0, 1], [0, 1]], "map": ["x", "y", "0.6*x"]},
        "space": {"degree": 2, "elements": 1},
        "time": {"end": 2, "elements": 1},
        "pde": {"type": "heat", "source": 3},
        "initial": {"u": 0},
        "quantities": {"probe": {"value": "u", "at": [0.5, 0.5, 0.3, 1.5]}},
    }
    config, points, output = (tmp_path / name for name in ("ramp.json", "points.csv", "ramp.h5"))
    config.write_text(json.dumps(ramp))
    points.write_text("x,y,z,t\n0.5,0.5,0.3,1\n0.2,0.5,0.12,0.25\n")
    iganet("solve", "--config", config, "--points", points, "--output", output, "--threads", 1)
    with h5py.File(output) as file:
        assert file["points/u"][0, :, 0] == pytest.approx([3, 0.75])
        assert file["quantities/probe"][0] == pytest.approx(4.5)


def test_a_spreadsheets_table_and_our_own(fit, iganet, models, tmp_path):
    rows = "".join(f"{i};{u:.12f};{x:.3f}\r\n" for i, (x, u) in enumerate(zip(X, rod(X))))
    sheet = ("Bench 2\r\n; U ;X\r\n" + rows.replace(".", ",")).encode("utf-16")
    points, ours = tmp_path / "points.csv", tmp_path / "ours.csv"
    np.savetxt(points, X, header="x", comments="")
    case = [f"--param={value}" for value in ("L=1.5", "q=3", "k=0.7", "tilt=1.2")]
    iganet(
        "infer", models / "rod", *case, "--tolerance=1e-11", "--points", points, "--output", ours
    )
    for table in sheet, ours.read_bytes():
        found, _ = fit(table, L=1.5, q=3, tilt=1.2, idle=0)
        assert found["k"] == pytest.approx(0.7, rel=1e-4)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (b"x\n1\n", [], "no column of measurements; add one of u"),
        (b"x,u,sigma\n1,1,1\n1,1,0\n", [], 'row 2 under the header, column "sigma"'),
        (b"x,u,q\n1,1,1\n1,1,2\n", [], 'the column "q" varies'),
        (b"x,u\n1,1\n1.7,1\n", ["--param", "L=1.5"], "measurement 2 at (1.7) lies outside"),
        (b"x,u\n1,1\n70,1\n", [], "measurement 2 at (70) lies far outside"),
        (b"x,u\n1,1\n", [f"--param={name}=1" for name in ROD["parameters"]], "nothing to find"),
        (b"x,u\n1,1\n", ["--sample", 3], "excludes"),
    ],
)
def test_bad_input(fit, table, options, message):
    assert message in fit(table, *options, status=2)[1].stderr


def test_outputs_are_checked_before_the_search(fit, tmp_path):
    table = b"x,u\n1,301\n"
    _, done = fit(table, "--output", tmp_path / "measured.csv", status=2)
    assert "would be lost" in done.stderr and (tmp_path / "measured.csv").read_bytes() == table
    assert not fit(table, "--output", tmp_path / "measured.csv" / "fit.h5", status=1)[1].stdout
