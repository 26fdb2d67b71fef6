"""iganet-infer --minimize and --maximize, against optima in closed form."""

import json

import h5py
import pytest
from scipy import optimize

# A bar of two halves with sections a and b, which carry the forces 2e4 and 1e4 N.
BAR = {
    "parameters": {"a": {"range": [2e-5, 1e-3], "scale": "log"}, "b": [2e-5, 3e-4]},
    "define": {"area": "if(x < 1, a, b)", "force": "if(x < 1, 2e4, 1e4)"},
    "geometry": {"degree": [1], "knots": [[0, 0, 0.5, 1, 1]], "points": [[0], [1], [2]]},
    "space": {"degree": 2, "elements": 2},
    "pde": {"fields": {"u": "scalar"}, "equations": ["-div(2e11*area*grad(u) - [force]) = 0"]},
    "boundary": [{"sides": ["west"], "dirichlet": 0}],
    "quantities": {
        "mass": {"integral": "7800*area"},
        "stress": {"max": "2e11*dx(u)"},
        "stretch": {"value": "u", "at": [2]},
    },
}
# Six such parts, whose forces fall from 6e4 to 1e4 N.
SECTIONS = "abcdef"
LONG_BAR = BAR | {
    "parameters": {name: [2e-5, 5e-4] for name in SECTIONS},
    "define": {
        "area": " + ".join(
            f"{name}*(floor(min(x, 5.5)) == {i})" for i, name in enumerate(SECTIONS)
        ),
        "force": "1e4*(6 - floor(min(x, 5.5)))",
    },
    "geometry": {"degree": [1], "knots": [[0, *range(7), 6]], "points": [[x] for x in range(7)]},
    "space": {"degree": 2, "elements": 6},
}
# The solution is (s x (L - x)) / 2, with a source s that has two valleys in c.
SLAB = {
    "parameters": {"L": [1, 3], "c": [-1.5, 1.5]},
    "geometry": {"box": [[0, "L"]]},
    "space": {"degree": 2, "elements": 2},
    "pde": {"type": "poisson", "source": "1 + (c^2 - 1)^2 + 0.05*c"},
    "boundary": [{"sides": "all", "dirichlet": 0}],
    "quantities": {
        "cost": {"max": "u + 2/L"},
        "heat": {"integral": "u"},
        "warm": {"integral": "u > 0.1"},
        "length": {"integral": 1},
        "nowhere": {"value": "u", "at": [9]},
    },
}


@pytest.fixture(scope="module")
def models(iganet, tmp_path_factory):
    folder = tmp_path_factory.mktemp("design")
    runs = ("bar", BAR, 200), ("long", LONG_BAR, 600), ("slab", SLAB, 300), ("untrained", SLAB, 1)
    for name, config, steps in runs:
        model = {"width": 32, "depth": 2}
        (folder / "config.json").write_text(json.dumps({**config, "model": model}))
        options = "--steps", steps, "--output", folder / name, "--threads", 1
        iganet("train", "--config", folder / "config.json", *options)
    return folder


@pytest.fixture
def design(iganet, models, tmp_path):
    """Returns the numbers of the results, and the run."""

    def run(model, *options, bounds=(), status=0):
        output = tmp_path / "design.h5"
        options += *(f"--subject-to={bound}" for bound in bounds), "--output", output
        done = iganet("infer", models / model, *options, "--threads", 1, "--quiet", status=status)
        if status != 0:
            assert not output.exists()
            return {}, done
        with h5py.File(output) as file:
            found = {
                name: file[group][name][0]
                for group in ("parameters", "quantities")
                for name in file[group]
            }
            for by, group in file["design"].items():
                found |= {f"{by}/{name}": group[name][0] for name in group}
        return found, done

    return run


def test_least_mass_with_both_halves_at_the_stress_limit(design):
    found, done = design("bar", "--minimize", "mass", bounds=["stress<=2e8", "stretch <= 1"])
    assert [found["a"], found["b"]] == pytest.approx([1e-4, 5e-5], rel=4e-7)
    assert max(2e4 / found["a"], 1e4 / found["b"], found["stress"]) <= 2e8
    remarks = {line.split()[0]: line for line in done.stdout.splitlines() if line}
    assert remarks["stress"].endswith("at its limit") and remarks["stretch"].endswith("met")
    assert not done.stderr


def test_least_mass_for_a_stiffness(design, iganet, models):
    found, done = design("bar", "--minimize", "mass", bounds=["stretch<=1e-3"])
    # Each section is as the root of its force.
    b = (2e4 / 2**0.5 + 1e4) / 2e11 / 1e-3
    assert [found["a"], found["b"]] == pytest.approx([2**0.5 * b, b], rel=4e-7)
    exact = (2e4 / found["a"] + 1e4 / found["b"]) / 2e11
    assert exact <= 1e-3 and found["solver/stretch"] == pytest.approx(exact, rel=1e-10)
    case = [f"--param={name}={float(found[name])!r}" for name in "ab"]
    header, row = iganet("infer", models / "bar", *case).stdout.splitlines()
    by_network = float(row.split()[header.split().index("stretch")])
    assert found["network/stretch"] == pytest.approx(by_network, rel=1e-6)
    for by in "network", "solver":
        assert f"{found[by + '/stretch']:.8g}" in done.stdout


def test_a_bound_is_met_where_six_kinks_meet(design):
    found, _ = design("long", "--minimize", "mass", bounds=["stress<=2e8"])
    assert found["solver/stress"] <= 2e8
    expected = [5e-5 * (6 - i) for i in range(6)]
    assert [found[name] for name in SECTIONS] == pytest.approx(expected, rel=2e-4)


@pytest.mark.parametrize(("model", "seed"), [("slab", 1), ("untrained", 0)])
def test_the_deeper_of_two_valleys(design, model, seed):
    source = optimize.minimize_scalar(lambda c: 1 + (c * c - 1) ** 2 + 0.05 * c, bounds=(-1.5, 0))
    length = (8 / source.fun) ** (1 / 3)
    found, _ = design(model, "--minimize", "cost", "--seed", seed)
    assert [found["L"], found["c"]] == pytest.approx([length, source.x], rel=1e-6)
    assert found["cost"] == pytest.approx(3 / length, rel=1e-10)


def test_warnings_of_steps_and_of_a_parameter_that_changes_nothing(design):
    assert "warm integrates a condition" in design("slab", "--maximize", "warm")[1].stderr
    found, done = design("slab", "--minimize", "length")
    assert found["L"] == 1
    idle = [line for line in done.stderr.splitlines() if "nowhere" not in line]
    assert idle == ["warning: c changes neither the goal nor a bound, so its value is arbitrary"]


def test_a_formula_in_place_of_a_name_or_a_limit_is_explained(design):
    assert '"quantities"' in design("slab", "--minimize", "heat*L", status=2)[1].stderr
    done = design("slab", "--minimize", "heat", bounds=["cost<=2*L"], status=2)[1]
    assert "a limit is a number" in done.stderr


def test_maximum_at_the_end_of_a_range(design):
    found, done = design("slab", "--maximize", "heat", "--param", "c=0")
    assert (found["L"], found["c"]) == (3, 0) and found["heat"] == pytest.approx(4.5)
    assert "at the upper end of its range" in done.stdout


def test_the_solver_judges_what_is_feasible(design):
    _, done = design(
        "untrained", "--minimize", "L", "--param=c=0", bounds=["heat>=4.501"], status=1
    )
    assert "infeasible" in done.stderr and "heat = 4.5, not >= 4.501" in done.stderr
    found, _ = design("untrained", "--minimize", "L", "--param=c=0", bounds=["heat>=4.499"])
    assert found["L"] == pytest.approx((6 * 4.499) ** (1 / 3), rel=1e-7)


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--minimize", "cots"], 2, 'did you mean "cost"'),
        (["--minimize", "cost", "--subject-to", "heat"], 2, "NAME<=LIMIT"),
        (["--subject-to", "heat<=1"], 2, "add --minimize"),
        (["--minimize", "nowhere"], 1, "not a number anywhere"),
    ],
)
def test_bad_input(design, options, status, message):
    assert message in design("slab", *options, status=status)[1].stderr
