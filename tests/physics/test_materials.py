"""Materials by region, quantities within regions, and contacts, against closed forms."""

import numpy as np
import pytest
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOHDF import vtkHDFReader


def row(*names, width=1.0):
    """Unit boxes along x."""
    return {
        "patches": [
            {"box": [[i, i + 1], [0, width]]} | ({"name": name} if name else {})
            for i, name in enumerate(names)
        ]
    }


def wall(**changes):
    return {
        "geometry": row("brick", "foam", "brick"),
        "materials": {"brick": {"k": 2}, "foam": {"k": 0.1}},
        "space": {"elements": 4},
        "pde": {"type": "poisson", "diffusion": "k"},
        "boundary": [{"sides": "0:u0", "dirichlet": 1}, {"sides": "2:u1", "dirichlet": 0}],
        "quantities": {"q": {"flux": "u", "sides": "0:u0"}},
    } | changes


def written(*equations, fields=("u",)):
    return {"fields": dict.fromkeys(fields, "scalar"), "equations": equations}


def quantities(found):
    return {key[11:]: value.item() for key, value in found.items() if key[:11] == "quantities/"}


def contact(conductance, between=("brick", "foam")):
    return [{"between": between, "conductance": conductance}]


def test_quantities_in_the_layers_of_a_wall(answer):
    config = wall(
        define={"heat": "-k*grad(u)"},
        materials={"brick": {"k": 2}, "FOAM": {"k": "c/10", "c": 1, "limit": 4}},
        quantities={
            "q": {"flux": "u", "sides": "0:u0"},
            "hot": {"max": "u/limit", "in": "foam"},
            "cold": {"min": "u", "in": ["foam"]},
            "area": {"integral": 1, "in": "brick"},
            "rim": {"integral": "k", "sides": "all", "in": "foam"},
            "left": {"value": "dx(u)", "at": [1, 0.5], "in": "brick"},
            "right": {"value": "dx(u)", "at": [1, 0.5], "in": "foam"},
            "heat": {"value": "heat[0]", "at": [1, 0.5]},
            "into": {"flux": "u", "sides": "0:u1", "in": "foam"},
            "net": {"flux": "u", "in": "foam"},
        },
    )
    q = 1 / 11
    assert quantities(answer("solve", config)) == pytest.approx(
        {
            "q": q,
            "hot": (1 - q / 2) / 4,
            "cold": q / 2,
            "area": 2,
            "rim": 0.2,
            "left": -q / 2,
            "right": -10 * q,
            "heat": q,
            "into": q,
            "net": 0,
        },
        abs=1e-7,
    )


@pytest.mark.parametrize(
    ("changes", "right"),
    [
        ({"materials": {"brick": {"k": 2}, "foam": {"k": [[0.1, 0], [0, 7]]}}}, 1 / 11),
        ({"materials": {"brick": {"k": 2}, "foam": {"k": "if(x < 1.3, 0.1, 1)"}}}, 1 / 4.7),
        ({"pde": written("k*lap(u) + dot(grad(k), grad(u)) = 0")}, 1 / 11),
        # The slope is continuous, as for a jump that is written with "if".
        ({"pde": written("k*lap(u) = 0")}, 2 / 3),
    ],
)
def test_the_flux_through_a_wall(answer, changes, right):
    assert answer("solve", wall(**changes))["quantities/q"] == pytest.approx(right, rel=1e-5)


def test_a_bar_of_two_solids_has_one_stress(answer):
    config = {
        "geometry": row("hard", "soft", width=0.2),
        "materials": {"hard": {"young": 1e5}, "soft": {"young": 1e3}},
        "space": {"elements": 3},
        "pde": {"type": "elasticity", "poisson_ratio": 0},
        "boundary": [{"sides": "0:u0", "dirichlet": 0}, {"sides": "1:u1", "neumann": [100, 0]}],
        "contacts": contact(1e4, ("hard", "soft")),
        "quantities": {"tip": {"value": "u[0]", "at": [2, 0.1]}},
    }
    found = answer("solve", config, "--grid", 4)
    assert found["quantities/tip"] == pytest.approx(100 * (1e-5 + 1e-4 + 1e-3), rel=1e-6)
    assert found["grid/von_mises"] == pytest.approx(100, rel=1e-5)


def test_two_fluids_shear_with_one_stress(answer):
    config = {
        "geometry": row("oil", "water"),
        "materials": {"oil": {"mu": 4, "v": "x/5"}, "water": {"mu": 1, "v": "(4*x - 3)/5"}},
        "space": {"elements": 3},
        "pde": {"type": "stokes", "viscosity": "mu"},
        "boundary": [{"sides": "all", "dirichlet": [0, "v"]}],
        "exact": {"u": [0, "v"]},
    }
    assert answer("solve", config)["true_error"] < 1e-6


@pytest.mark.parametrize(
    "changes",
    [
        {
            "materials": {"a": {"viscosity": 100}, "b": {"viscosity": 1}},
            "pde": {"type": "stokes"},
            "boundary": [{"sides": "all", "dirichlet": ["x", "-y"]}],
            "exact": {"u": ["x", "-y"], "p": "2*viscosity - 101"},
        },
        # Two rubbers are stretched side by side.
        {
            "materials": {"a": {"young": 1}, "b": {"young": 30}},
            "pde": {"type": "elasticity", "poisson_ratio": 0.4999},
            "boundary": [
                {"sides": "0:u0", "dirichlet": [0, None]},
                {"where": "abs(ny) > 0.5", "dirichlet": [None, "y"]},
            ],
            "exact": {
                "u": ["-x*0.4999/0.5001", "y"],
                "hydrostatic_pressure": "-young/(3*0.5001)",
            },
        },
        {
            "materials": {"a": {"K": 1}, "b": {"K": 0.1}},
            "pde": {
                "fields": {"u": "vector", "p": "scalar"},
                "equations": ["u/K + grad(p) = 0", "div(u) = 0"],
            },
            "boundary": [{"where": "abs(ny) > 0.5", "field": "p", "dirichlet": "1 - y"}],
            "exact": {"u": [0, "K"], "p": "1 - y"},
        },
    ],
    ids=["stokes", "rubber", "darcy"],
)
def test_fields_without_derivatives_jump_between_materials(answer, changes):
    config = {"geometry": row("a", "b"), "space": {"elements": 3}, "solver": {"type": "iterative"}}
    found = answer("solve", config | changes)
    assert found["true_error"] < 1e-7 and found["iterations"] < 100
    assert "warning" not in found["log"]


def test_bodies_that_touch_meet_at_the_temperature_of_their_effusivities(answer):
    config = {
        "geometry": {
            "patches": [{"box": [[0, 1]], "name": "a"}, {"box": [[1, 2]], "name": "b"}],
        },
        "materials": {"a": {"k": 4, "T0": 100}, "b": {"k": 1, "T0": 0}},
        "time": {"end": 0.01},
        "pde": {"type": "heat", "diffusion": "k", "capacity": "k"},
        "initial": "T0",
        "quantities": {
            "between": {"value": "u", "at": [1]},
            "taken": {"integral": "u", "in": "b", "time": "end"},
        },
    }
    assert quantities(answer("solve", config)) == pytest.approx(
        {"between": 80, "taken": 160 * np.sqrt(0.01 / np.pi)}, rel=1e-3
    )


@pytest.mark.parametrize(
    ("solver", "conductance"), [("iterative", 1e-3), ("direct", 5), ("iterative", 1e9)]
)
def test_contacts_add_their_resistance(answer, solver, conductance):
    config = wall(contacts=contact(conductance), solver={"type": solver})
    config["quantities"] |= {
        "before": {"value": "u", "at": [1, 0.3], "in": "brick"},
        "after": {"value": "u", "at": [1, 0.3], "in": "foam"},
        "across": {"flux": "u", "sides": "1:u0"},
    }
    q = 1 / (11 + 2 / conductance)
    assert quantities(answer("solve", config)) == pytest.approx(
        {"q": q, "before": 1 - q / 2, "after": 1 - q / 2 - q / conductance, "across": q}, rel=1e-5
    )


def test_a_varying_jump_converges_on_a_turned_patch(answer):
    turned = {"degree": 1, "knots": [[0, 0, 1, 1]] * 2, "points": [[1, 1], [1, 0], [2, 1], [2, 0]]}
    config = {
        "geometry": {"patches": [row("a")["patches"][0], turned | {"name": "b"}]},
        "define": {"h": "1 + y", "f": "-k*lap(w)"},
        # Both have the flux 2*sin(3*y) at x = 1.
        "materials": {
            "a": {"k": 1, "w": "x^2*sin(3*y)", "source": "f"},
            "b": {"k": 4, "w": "(1 + 2/h + sin(x - 1)/2)*sin(3*y)", "source": "f"},
        },
        "contacts": contact("h", ("b", "a")),
        "pde": {"type": "poisson", "diffusion": "k"},
        "boundary": [{"sides": "all", "dirichlet": "w"}],
        "exact": "w",
    }
    found = [
        answer(
            "solve",
            config | {"space": {"elements": n, "degree": 2}, "solver": {"type": solver}},
            "--mesh-error",
        )
        for n, solver in ((8, "direct"), (16, "iterative"))
    ]
    assert np.log2(found[0]["true_error"] / found[1]["true_error"]) == pytest.approx(3, abs=0.25)
    assert found[1]["mesh_error"] == pytest.approx(found[1]["true_error"], rel=0.3)


@pytest.mark.parametrize("seed", range(2))
def test_each_region_gives_off_the_heat_that_it_makes(answer, seed):
    random = np.random.default_rng(seed)
    names = random.choice(list("abc"), (4, 4))
    names[:2, :2] = [["a", "b"], ["c", "c"]]
    sources = dict(zip("abc", random.uniform(1, 2, 3)))
    config = {
        "geometry": {
            "patches": [
                {"box": [[i, i + 1], [j, j + 1]], "name": name}
                for (i, j), name in np.ndenumerate(names)
            ]
        },
        "materials": {
            name: {"source": source, "diffusion": 10 ** random.uniform(-2, 2)}
            for name, source in sources.items()
        },
        "contacts": contact(10 ** random.uniform(-2, 2), list(random.permutation(list("abc"))[:2])),
        "space": {"elements": 2},
        "pde": {"type": "poisson"},
        "boundary": [{"sides": "all", "robin": {"alpha": 1}}],
        "quantities": {name: {"flux": "u", "in": name} for name in sources},
    }
    made = {name: -source * np.sum(names == name) for name, source in sources.items()}
    assert quantities(answer("solve", config)) == pytest.approx(made, rel=1e-7)


def test_no_conductance_is_a_slit(answer):
    geometry = row("a", "b")
    geometry["patches"] += [{"box": [[i, i + 1], [1, 2]], "name": "lid"} for i in range(2)]
    config = {
        "materials": {"a": {"source": 3}},
        "define": {"source": 0},
        "space": {"elements": 6},
        "pde": {"type": "poisson"},
        "boundary": [{"sides": "1:v0", "dirichlet": 0}],
        "quantities": {"top": {"max": "u"}},
    }
    insulated = answer("solve", config | {"geometry": geometry, "contacts": contact(0, ("a", "b"))})
    slit = answer("solve", config | {"geometry": geometry | {"slits": "0:u1"}})
    assert insulated["quantities/top"] == pytest.approx(slit["quantities/top"], rel=1e-6)


def test_rods_on_a_spring_swing_against_each_other(answer):
    config = {
        "geometry": {"patches": [{"box": [[-1, 0]], "name": "a"}, {"box": [[0, 1]], "name": "b"}]},
        "materials": {"a": {"w": "-cos(pi/4*(1 + x))"}, "b": {"w": "cos(pi/4*(1 - x))"}},
        "contacts": contact("pi/8", ("a", "b")),
        "time": {"end": 2},
        "pde": written("dt(u) = v", "dt(v) = lap(u)", fields="uv"),
        "initial": {"u": "w", "v": 0},
        "exact": {"u": "w*cos(pi/4*t)"},
    }
    found = answer("solve", config)
    assert found["true_error"] < 1e-5 and "warning" not in found["log"]


def test_a_core_in_a_sketch_and_its_cells_in_vtk(answer, tmp_path):
    core = "Kern <ä/ö>"
    config = {
        "parameters": {"h": [1, 3]},
        "geometry": {
            "sketch": {
                "outline": {"circle": [0, 0], "radius": 2, "name": "shell"},
                "regions": [{"circle": [0, 0], "radius": 1, "name": core}],
            }
        },
        "materials": {core: {"k": 5, "source": 1}, "shell": {"k": 1, "source": 0, "K": 7}},
        "contacts": contact("h", (core, "shell")),
        "space": {"elements": 6, "degree": 3},
        "pde": {"type": "poisson", "diffusion": "k"},
        "boundary": [{"sides": "shell", "dirichlet": 0}],
        "quantities": {"top": {"max": "u"}},
    }
    path = tmp_path / "a.vtkhdf"
    found = answer("solve", config, "--sample", 2, "--grid", 3, "--output", path)
    right = 1 / 20 + 1 / (2 * found["parameters/h"]) + np.log(2) / 2
    assert found["quantities/top"] == pytest.approx(right, rel=1e-4)
    assert "no formula uses K;" in found["log"]

    reader = vtkHDFReader(file_name=str(path), step=1)
    reader.Update()
    grid = reader.GetOutput()
    names = grid.GetFieldData().GetAbstractArray("region_names")
    for cell, region in enumerate(vtk_to_numpy(grid.GetCellData().GetArray("region"))):
        centre = vtk_to_numpy(grid.GetCell(cell).GetPoints().GetData()).mean(0)
        assert names.GetValue(region - 1) == (core if np.linalg.norm(centre) < 1 else "shell")


def test_lumps_in_contact_level_out_exponentially(answer):
    config = {
        "geometry": row("a", "b"),
        "materials": {"a": {"T0": 1}, "b": {"T0": 0}},
        "contacts": contact(1, ("a", "b")),
        "space": {"elements": 2},
        "time": {"end": 1},
        "pde": {"type": "heat", "diffusion": 1e5},
        "initial": "T0",
        "quantities": {"a": {"integral": "u", "in": "a", "time": "end"}},
    }
    right = (1 + np.exp(-2)) / 2
    assert answer("solve", config)["quantities/a"] == pytest.approx(right, rel=1e-4)


def test_a_nonlinear_region_may_hang_on_a_contact_alone(answer):
    config = wall(
        materials={"brick": {"k": 2}, "foam": {"k": "u"}},
        contacts=contact(2),
        pde=written("-div(k*grad(u)) = 0"),
        space={"elements": 12, "degree": 3},
    )
    # In Kirchhoff's variable, q = (a^2 - b^2)/2 with a = 1 - q and b = q.
    assert answer("solve", config)["quantities/q"] == pytest.approx(1 / 4, rel=1e-5)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"materials": {"brick": {"k": 2}}}, 'region "foam" has no value for "k"'),
        ({"geometry": row("brick", "foam", None)}, 'patch 2 (in no region) has no value for "k"'),
        ({"materials": {"brick": {"k": 2}, "foam": {"k": [1, 2]}}}, '"k" is a scalar in region'),
        ({"materials": {"brick": {"k": 2}, "Brick": {"k": 3}}}, "Brick.k disagrees with"),
        ({"materials": {"brick": {"k": 2}, "foam": {"k": -1}}}, "must be positive"),
        ({"quantities": {"a": {"max": "u", "in": "fome"}}}, 'unknown region "fome"'),
        ({"contacts": contact(-1)}, "must not be negative"),
        ({"contacts": contact("u")}, "cannot depend on the solution"),
        (
            {
                "geometry": row("brick", "foam"),
                "boundary": [{"sides": ["0:u0", "1:u1"], "periodic": True}],
                "contacts": contact(1),
            },
            "also meet at periodic sides",
        ),
        ({"contacts": contact(1) * 2}, "in an earlier contact"),
        ({"contacts": contact(1), "pde": written("k*lap(u) = 0")}, "flux is ambiguous"),
        ({"contacts": contact(1), "pde": written("-lap(u) = dx(k)")}, "flux is ambiguous"),
        ({"contacts": contact(1), "boundary": []}, "the problem is singular"),
        (
            {"geometry": row("brick", "air", "foam"), "define": {"k": 1}, "contacts": contact(1)},
            "do not touch",
        ),
    ],
)
def test_faults_are_named(answer, changes, message):
    assert message in answer("solve", wall(**changes), status=2)["log"]
