"""Extruded and revolved geometries, and stacks of boxes, against closed forms."""

import numpy as np
import pytest

HARMONIC = "x*y + z^2 - x^2 + y"


def laplace(geometry, exact=HARMONIC, **more):
    return {
        "geometry": geometry,
        "space": {"elements": 3},
        "pde": {"type": "poisson"},
        "boundary": [{"sides": "all", "dirichlet": exact}],
        "exact": exact,
        "quantities": {"volume": {"integral": 1}, "surface": {"integral": 1, "sides": "all"}},
    } | more


def values(found, name):
    return found[f"quantities/{name}"].ravel()


def parameters(found, *names):
    return (found[f"parameters/{name}"] for name in names)


def boxes(*bounds):
    return {"patches": [{"box": box} for box in bounds]}


def test_an_extruded_sketch(answer):
    sketch = {
        "outline": {"rectangle": [[0, 2], [0, 1]]},
        "holes": [{"circle": [1, 0.5], "radius": "r", "name": "bore"}],
    }
    config = laplace(
        {"sketch": sketch, "extrude": "t", "axisymmetric": False},
        parameters={"r": [0.1, 0.3], "t": [1, 2]},
    )
    config["quantities"] |= {
        "top": {"integral": "z", "sides": "top"},
        "bottom": {"integral": "nz", "sides": "bottom"},
        "bore": {"integral": 1, "sides": "bore"},
    }
    found = answer("solve", config, "--sample", 2)
    r, t = parameters(found, "r", "t")
    area = 2 - np.pi * r**2
    for name, value in (
        ("volume", area * t),
        ("top", area * t),
        ("bottom", -area),
        ("bore", 2 * np.pi * r * t),
    ):
        assert values(found, name) == pytest.approx(value, rel=1e-7)
    assert found["true_error"].max() < 1e-3


HALF_DISK = {"path": [[0, -1], {"arc": [0, 1], "through": [1, 0]}]}


@pytest.mark.parametrize(
    ("section", "degrees", "volume", "surface"),
    [
        ({"box": [[0, 1], [0, 2]]}, 360, 2, 6),
        ({"box": [[1, 2], [0, 1]]}, 270, 2.25, 9 + 2 / np.pi),
        ({"sketch": {"outline": HALF_DISK}}, 360, 4 / 3, 4),
        ({"sketch": {"outline": HALF_DISK}}, 180, 2 / 3, 3),
        ({"sketch": {"outline": {"polygon": [[0, 0], [3, 0], [0, 4]]}}}, 360, 12, 24),
        ({"sketch": {"outline": {"circle": [2, 0], "radius": 1}}}, 360, 4 * np.pi, 8 * np.pi),
    ],
    ids=["cylinder", "sector", "ball", "half ball", "cone", "torus"],
)
def test_a_body_of_revolution(answer, section, degrees, volume, surface):
    found = answer("solve", laplace(section | {"revolve": degrees}, space={"elements": [3, 3, 12]}))
    assert values(found, "volume") == pytest.approx(np.pi * volume, rel=1e-6)
    assert values(found, "surface") == pytest.approx(np.pi * surface, rel=1e-6)
    assert found["true_error"] < 3e-3


@pytest.mark.parametrize(
    ("geometry", "message"),
    [
        ({"box": [[-1, 1], [0, 1]], "revolve": 90}, "across the y axis"),
        (
            {"sketch": {"outline": {"circle": [0.9, 0], "radius": 1}}, "revolve": 90},
            "across the y axis",
        ),
        ({"box": [[1, 2], [0, 1]], "revolve": 400}, "below 360"),
        ({"box": [[1, 2], [0, 1]], "extrude": 0}, "the thickness is not positive"),
        ({"box": [[1, 2], [0, 1], [0, 1]], "extrude": 1}, "needs a planar geometry"),
        ({"box": [[1, 2], [0, 1]], "extrude": 1, "axisymmetric": True}, "do not go together"),
        (
            boxes([[0, 3], [0, 1]], [[0, 1], [1, 2]], [[2, 3], [1.001, 2]]),
            "0.001 between patches[0] and [2]",
        ),
        (boxes([[0, 3], [0, 1]], [[0, 1], [1, 2]], [[2, 3], [1.5, 2]]), "nothing joins patches[2]"),
        (boxes([[0, 2], [0, 1]], [[1, 3], [0.5, 2]]), "overlap"),
    ],
)
def test_an_unsound_solid_is_refused(answer, geometry, message):
    assert message in answer("solve", laplace(geometry, "x"), status=2)["log"]


@pytest.mark.parametrize("seed", range(6))
def test_a_box_that_is_cut_at_random_is_still_that_box(answer, seed):
    rng = np.random.default_rng(seed)
    axes = 2 + seed % 2
    parts = [np.array([[0.0, 1.0]] * axes)]
    for _ in range(7):
        box = parts.pop(rng.integers(len(parts)))
        axis = np.argmax(np.ptp(box, axis=1) * rng.uniform(0.5, 1, axes))
        parts += [box.copy(), box.copy()]
        parts[-1][axis, 0] = parts[-2][axis, 1] = box[axis, 0] + rng.uniform(0.2, 0.8) * np.ptp(
            box[axis]
        )
    geometry = boxes(*(box.tolist() for box in parts))
    exact = HARMONIC.replace("z", "xyz"[axes - 1])
    found = answer("solve", laplace(geometry, exact, space={"degree": 2, "elements": 1}))
    assert values(found, "volume") == pytest.approx(1)
    assert values(found, "surface") == pytest.approx(2 * axes)
    assert found["true_error"] < 1e-8


def test_the_sides_of_a_cut_box_keep_their_names(answer):
    geometry = boxes([[0, 4], [0, 1]], [[1, 2], [1, 3]], [[3, 4], [1, 2]])
    geometry["patches"][0]["name"] = "base"
    geometry["boundaries"] = {"ends": ["0:west", "2:u1"]}
    lengths = {"0:v0": 4, "0:north": 2, "base:north": 2, "base": 8, "1:u0": 2, "2:v1": 1, "ends": 2}
    quantities = {f"q{i}": {"integral": 1, "sides": name} for i, name in enumerate(lengths)}
    found = answer("solve", laplace(geometry, "x", quantities=quantities))
    assert [values(found, key)[0] for key in quantities] == pytest.approx(list(lengths.values()))


@pytest.mark.parametrize("film", [1e-3, 1e-6])
def test_plates_overhang_a_thin_film(answer, film):
    geometry = boxes(
        [[0, 1], [0, 0.1]], [[0.2, 0.8], [0.1, 0.1 + film]], [[0, 1], [0.1 + film, 0.2]]
    )
    for patch, name in zip(geometry["patches"], ["plate", "film", "plate"], strict=True):
        patch["name"] = name
    config = {
        "geometry": geometry,
        "materials": {"plate": {"k": 1e5}, "film": {"k": film}},
        "pde": {"type": "poisson", "diffusion": "k"},
        "boundary": [{"sides": "0:south", "dirichlet": 1}, {"sides": "2:north", "dirichlet": 0}],
        "quantities": {"heat": {"flux": "u", "sides": "0:south"}},
    }
    found = answer("solve", config)
    assert values(found, "heat") == pytest.approx(0.6, rel=1e-4)
    assert "warning" not in found["log"]


def test_junctions_on_two_sides_of_a_box_may_pass_each_other(answer, train):
    geometry = boxes([[0, 4], [0, 1]], [["a", "a + 1"], [1, 2]], [[1.7, 2.4], [-1, 0]])
    config = laplace(geometry, "x*y", parameters={"a": [0.5, 2.6]})
    run, _ = train(config, "--steps", 20, "--set", "training.validation_cases=8")
    found = answer("infer", run, "--sample", 16, "--tolerance", 1e-9)
    assert values(found, "surface") == pytest.approx(14)
    assert found["true_error"].max() < 1e-7
    config["parameters"]["a"] = [0.5, 3.5]
    assert "for a = 3.5" in train(config, "--check", name="wide", status=2)[1]


def test_the_shipped_chip_has_the_temperatures_of_fin_theory(answer, root):
    found = answer("solve", "--config", root / "configs/chip.json")
    power, height, air, paste = parameters(found, "power", "height", "air", "paste")
    area, perimeter = 0.002 * 0.03, 0.064
    m = np.sqrt(air * perimeter / (200 * area))
    length = height + area / perimeter
    root_rise = power / (5 * 200 * area * m * np.tanh(m * length))
    assert values(found, "cooling") == pytest.approx(power)
    assert values(found, "fin_tip") - 300 == pytest.approx(
        root_rise / np.cosh(m * length), rel=0.02
    )
    # A cosine series spreads the die's heat through a plate that the fins cool evenly.
    waves = 2 * np.pi * np.arange(1, 400) / 0.03
    shares = np.append(0.014 / 0.03, 4 * np.sin(waves * 0.007) / (waves * 0.03))
    wave = np.hypot(*np.meshgrid(*[np.append(1e-6, waves)] * 2))
    ratio, depth = power / (root_rise * 0.03**2) / (390 * wave), np.tanh(wave * 0.003)
    spreader = shares @ ((1 + ratio * depth) / (390 * wave * (depth + ratio))) @ shares
    rise = power / 0.014**2 * (spreader + 1 / paste + 0.0005 / 130)
    assert values(found, "junction") - 300 == pytest.approx(rise, rel=0.01)


def test_the_shipped_vessel_has_lames_stress(answer, root):
    found = answer("solve", "--config", root / "configs/vessel.json", "--tolerance", 1e-7)
    wall, pressure = parameters(found, "wall", "pressure")
    ratio = (1 + wall / 0.5) ** 2
    assert values(found, "hoop") == pytest.approx(pressure * (ratio + 1) / (ratio - 1), rel=5e-3)
