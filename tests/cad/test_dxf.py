"""Drawings that ezdxf writes, against areas and moments in closed form or from SciPy."""

import json
import random
from itertools import pairwise
from math import cos, pi, sin, tan

import ezdxf
import numpy as np
import pytest
from ezdxf.math import Vec3, rational_bspline_from_arc
from scipy.integrate import quad
from scipy.interpolate import BSpline, CubicSpline

BELOW = {"extrusion": (0, 0, -1)}


def config_of(quantities=None, **geometry):
    return {
        "geometry": {"file": "part.dxf", **geometry},
        "space": {"degree": 2, "elements": 1, "quadrature": 12},
        "pde": {"type": "poisson", "reaction": 1, "source": 1},
        "quantities": {"area": {"integral": 1}, "x": {"integral": "x"}, **(quantities or {})},
    }


@pytest.fixture
def solve(answer, tmp_path):
    """solve(drawing, config) gives the quantities, and the "log"."""

    def run(drawing, config=None, status=0, fmt="asc"):
        if drawing:
            drawing.saveas(tmp_path / "part.dxf", fmt=fmt)
        found = answer("solve", config or config_of(), status=status)
        return {
            key.removeprefix("quantities/"): value if key == "log" else value.item()
            for key, value in found.items()
            if key == "log" or key.startswith("quantities/")
        }

    return run


def new(version="R2018"):
    drawing = ezdxf.new(version, setup=["linetypes"])
    return drawing, drawing.modelspace()


def lines(space, points, **attributes):
    for start, end in pairwise(points):
        space.add_line(start, end, dxfattribs=attributes)


def rectangle(space, x=0, y=0, width=100, height=60, **attributes):
    corners = [(x, y), (x + width, y), (x + width, y + height), (x, y + height)]
    lines(space, [*corners, corners[0]], **attributes)


def assert_plate_less(found, holes):
    """`holes` are the areas cut from the plate of 100 x 60, with the x of their centroids."""
    assert found["area"] == pytest.approx(6000 - sum(area for area, _ in holes), rel=1e-9)
    assert found["x"] == pytest.approx(300_000 - sum(area * x for area, x in holes), rel=1e-9)


@pytest.mark.parametrize(
    ("version", "fmt"), [("R12", "asc"), ("R12", "bin"), ("R2000", "asc"), ("R2018", "bin")]
)
def test_each_release_keeps_its_curves_and_the_names_of_its_layers(solve, version, fmt):
    drawing, space = new(version)
    drawing.encoding = "cp1251"
    rectangle(space)
    space.add_circle((20, 20), 5, dxfattribs={"layer": "Ось"})
    slot = [(50, 20, 0), (70, 20, 1), (70, 30, 0), (50, 30, 1)]
    space.add_polyline2d(slot, format="xyb", close=True)
    lengths = {
        f"length{i}": {"integral": 1, "sides": name}
        for i, name in enumerate(["Ось", "hole2", "holes", "outline", "outline:1"])
    }
    found = solve(drawing, config_of(lengths), fmt=fmt)
    assert_plate_less(found, [(25 * pi, 20), (200 + 25 * pi, 60)])
    assert [found[key] for key in lengths] == pytest.approx(
        [10 * pi, 40 + 10 * pi, 40 + 20 * pi, 320, 100]
    )


def test_conics_seen_from_below_are_mirrored(solve):
    drawing, space = new()
    rectangle(space)
    space.add_ellipse((15, 40), (6, 8), 0.5)
    space.add_arc((-50, 20), 10, -90, 90, dxfattribs=BELOW)
    space.add_line((50, 10), (50, 30))
    space.add_ellipse((75, 40), (0, 10), 0.5, 0, pi, dxfattribs=BELOW)
    space.add_line((75, 30), (75, 50))
    assert_plate_less(
        solve(drawing), [(50 * pi, 15), (50 * pi, 50 - 40 / 3 / pi), (25 * pi, 75 + 20 / 3 / pi)]
    )


def moments(curve, knots):
    def integral(power):
        return quad(
            lambda t: curve(t)[0] ** power / power * curve(t, 1)[1],
            knots[0],
            knots[-1],
            points=knots,
        )[0]

    return integral(1), integral(2) / integral(1)


def test_splines_of_weights_of_fit_points_and_periodic_ones(solve):
    drawing, space = new()
    rectangle(space)
    space.add_spline().apply_construction_tool(rational_bspline_from_arc((15, 30), 8, 0, 360))
    points = np.array([(35, 20), (45, 15), (55, 25), (50, 42), (38, 38), (35, 20)], float)
    space.add_spline(points[:-1]).closed = True
    steps = np.r_[0, np.cumsum(np.hypot(*np.diff(points, axis=0).T))]
    periodic = space.add_spline()
    periodic.set_closed(Vec3.list(points[:-1] + np.array([35, 0])), 3)
    knots = list(periodic.knots)
    assert_plate_less(
        solve(drawing),
        [
            (64 * pi, 15),
            moments(CubicSpline(steps, points, bc_type="periodic"), steps),
            moments(BSpline(knots, np.array(periodic.control_points)[:, :2], 3), knots[3:-3]),
        ],
    )


def test_blocks_are_nested_mirrored_scaled_and_repeated(solve):
    drawing, space = new()
    rectangle(space)
    half = drawing.blocks.new("half", base_point=(5, 5))
    half.add_lwpolyline([(5, 1, 1), (5, 9, 0)], format="xyb", close=True)
    drawing.blocks.new("outer").add_blockref("half", (10, 0), {"xscale": -2})
    space.add_blockref("outer", (-90, 45), BELOW)
    space.add_blockref("half", (20, 45), {"rotation": 180, "yscale": 1.5})
    space.add_blockref("half", (20, 15)).grid((1, 2), (0, 40))
    area, offset = 8 * pi, 16 / 3 / pi
    assert_plate_less(
        solve(drawing),
        [
            (2 * area, 80 + 2 * offset),
            (1.5 * area, 20 - offset),
            (area, 20 + offset),
            (area, 60 + offset),
        ],
    )


@pytest.mark.parametrize("seed", range(3))
def test_order_direction_duplicates_and_small_gaps_do_not_matter(solve, seed):
    draw = random.Random(seed)
    angles = [2 * pi * (i + draw.uniform(-0.2, 0.2)) / 7 for i in range(7)]
    corners = [draw.uniform(40, 50) * Vec3(cos(angle), sin(angle)) for angle in angles]
    sides = [
        (a, b, draw.choice([0, draw.uniform(-0.6, 0.6)]))
        for a, b in zip(corners, corners[1:] + corners[:1], strict=True)
    ]
    area = sum(a.cross(b).z / 2 for a, b, _ in sides) + sum(
        (a.distance(b) / sin(turn / 2)) ** 2 / 8 * (turn - sin(turn))
        for a, b, turn in sides
        if turn
    )
    drawing, space = new()
    for a, b, turn in draw.sample(sides + sides[:2], 9):
        if draw.random() < 0.5:
            a, b, turn = b, a, -turn
        if turn:
            space.add_lwpolyline([(a.x, a.y, tan(turn / 4)), (b.x, b.y, 0)], format="xyb")
        else:
            space.add_line(a, b.lerp(a, 2e-5))  # It stops short of its corner.
    found = solve(drawing)
    assert found["area"] == pytest.approx(area, rel=2e-5)
    assert "duplicate" in found["log"]


def test_annotations_overlaps_and_strays_leave_the_part_as_it_is(solve):
    drawing, space = new()
    lines(space, [(40, 0), (100, 0), (100, 60), (0, 60), (0, 0), (60, 0)])
    space.add_line((100.002, 60.001), (0.001, 59.998))
    space.add_line((100, 0), (100.001, 60.003))
    space.add_circle((30, 30), 10)
    space.add_linear_dim((0, -10), (0, 0), (100, 0)).render()
    space.add_text("M20").set_placement((50, 30))
    space.add_circle((30, 30), 15, dxfattribs={"linetype": "CENTER"})
    drawing.layers.add("old").freeze()
    space.add_circle((70, 30), 5, dxfattribs={"layer": "old"})
    drawing.layout("Layout1").add_circle((80, 40), 2)
    space.add_line((1e7, 1e7), (1e7 + 5, 1e7))
    found = solve(drawing)
    assert_plate_less(found, [(100 * pi, 30)])
    for words in ["1 DIMENSION", "1 TEXT", "1 dashed", 'hidden layer "old"', "1 open curve"]:
        assert words in found["log"]


def test_a_thread_that_ends_on_its_centre_lines_is_no_open_loop(solve):
    drawing, space = new()
    rectangle(space)
    space.add_circle((30, 30), 4.2)
    space.add_arc((30, 30), 5, 0, 270)
    lines(space, [(20, 30), (40, 30)])
    lines(space, [(30, 20), (30, 40)])
    assert_plate_less(solve(drawing), [(pi * 4.2**2, 30)])


def test_a_sheet_lists_its_parts_and_one_is_picked(solve, iganet, tmp_path):
    drawing, space = new()
    rectangle(space, -20, -100, 277, 190)
    lines(space, [(157, -100), (157, -70), (257, -70)])
    space.add_text("Bracket").set_placement((160, -90))
    rectangle(space)
    space.add_circle((150, 30), 20)
    log = solve(drawing, status=2)["log"]
    assert "1: 100 x 60 around (50, 30)" in log
    assert "2: 40 x 40 around (150, 30)" in log
    assert "probably the sheet's frame" in log
    found = solve(None, config_of(part=2, scale=0.001))
    assert found["area"] == pytest.approx(pi * 0.02**2, rel=1e-9)
    options = ["--geometry", tmp_path / "part.dxf", "--set", "geometry.part=1"]
    assert "6000, within (0, 0) to (100, 60)" in iganet("train", "--check", *options).stdout


def test_layers_that_materials_name_are_regions_and_a_checkpoint_needs_no_file(
    train, answer, tmp_path
):
    drawing, space = new()
    rectangle(space, width=60, layer="steel")
    rectangle(space, x=60, width=40, layer="Copper")
    drawing.saveas(tmp_path / "part.dxf")
    config = {
        "parameters": {"c": [2, 4]},
        "define": {"k": 1},
        "geometry": {"file": "part.dxf"},
        "materials": {"copper": {"k": "c"}},
        "space": {"degree": 2, "elements": 1},
        "pde": {"type": "poisson", "diffusion": "k"},
        "boundary": [{"where": "x < 1e-9", "dirichlet": 0}, {"where": "x > 99.9", "neumann": 1}],
        "quantities": {"end": {"max": "u"}, "steel": {"integral": 1, "in": "steel"}},
    }
    run, _ = train(config, "--steps", 5, "--set", "training.validation_cases=4")
    (tmp_path / "part.dxf").unlink()
    found = answer("infer", run, "--param", "c=2.5", "--tolerance", 1e-9)
    assert found["quantities/end"] == pytest.approx(60 + 40 / 2.5)
    assert found["quantities/steel"] == pytest.approx(3600)


def open_outline(_, space):
    space.add_lwpolyline([(0, 0), (100, 0), (100, 60), (0, 60), (0, 5)])
    space.add_circle((30, 30), 10)


def open_hole(_, space):
    rectangle(space, width=1000, height=600)
    space.add_arc((30, 30), 2, 0, 340)


def framed_plate(_, space):
    rectangle(space, -50, -50, 500, 200, layer="FRAME")
    space.add_text("Plate").set_placement((300, -40))
    rectangle(space)


def crossing_loops(_, space):
    rectangle(space)
    space.add_circle((94, 30), 10)


def tilted_hole(_, space):
    rectangle(space)
    space.add_circle((30, 30), 10, dxfattribs={"extrusion": (0, 1, 1)})


def endless_block(drawing, space):
    drawing.blocks.new("a").add_blockref("a", (1, 0))
    space.add_blockref("a", (0, 0))


def huge_array(drawing, space):
    drawing.blocks.new("a").add_point((0, 0))
    space.add_blockref("a", (0, 0)).grid((30_000, 30_000), (1, 1))


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (open_outline, "a gap of 5 between the ends at (0, 0) and (0, 5)"),
        (open_hole, "a loop within the part is open"),
        (framed_plate, "probably the sheet's frame"),
        (crossing_loops, "closed loops cross at (100, "),
        (tilted_hole, "not parallel to the xy plane"),
        (endless_block, "the block holds itself"),
        (huge_array, "the limit is 2"),
    ],
)
def test_a_faulty_drawing_is_refused_with_its_cause(solve, draw, message):
    drawing, space = new()
    draw(drawing, space)
    assert message in solve(drawing, status=2)["log"]


def test_a_gap_is_closed_on_request_and_a_cut_file_is_refused(solve, iganet, tmp_path):
    drawing, space = new()
    open_outline(drawing, space)
    found = solve(drawing, config_of(gap=6))
    assert_plate_less(found, [(100 * pi, 30)])
    assert "closed 1 gap" in found["log"]
    text = (tmp_path / "part.dxf").read_text()
    (tmp_path / "part.dxf").write_text(text[: text.index("  0\nCIRCLE")])
    (tmp_path / "cut.json").write_text(json.dumps(config_of(gap=6)))
    assert "cut short" in iganet("solve", "--config", tmp_path / "cut.json", status=2).stderr
