"""Seeded sketches, with areas that owe nothing to the product. Points are complex numbers."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.spatial import KDTree

STEPS = np.linspace(0, 1, 200, endpoint=False)


@dataclass
class Loop:
    config: dict
    area: float
    trace: np.ndarray

    def contains(self, point):
        return abs(np.angle((np.roll(self.trace, -1) - point) / (self.trace - point)).sum()) > 3

    def distance(self, other):
        return KDTree(pairs(self.trace)).query(pairs(other.trace))[0].min()

    def is_simple(self):
        start = self.trace[::5]
        side = np.roll(start, -1) - start
        offset = start - start[:, None]
        straddles = cross(side[:, None], offset) * cross(side[:, None], offset + side)
        straddles = straddles < -1e-12 * abs(side).max() ** 4
        turns = np.angle(np.roll(side, -1) / side)
        return not (straddles & straddles.T).any() and abs(turns).max() < 2.9


def pairs(points):
    return np.stack([np.real(points), np.imag(points)], axis=-1).tolist()


def cross(a, b):
    return (np.conj(a) * b).imag


def ellipse(rng, centre, size):
    ratio = 1 if rng.random() < 0.7 else rng.uniform(0.2, 1)
    angle = rng.uniform(0, 180)
    circle = np.exp(2j * np.pi * np.linspace(0, 1, 600, endpoint=False))
    trace = size * np.exp(1j * np.radians(angle)) * (circle.real + 1j * ratio * circle.imag)
    config = {"ellipse": pairs(centre), "radii": [size, ratio * size], "angle": angle}
    if ratio == 1:
        config = {"circle": pairs(centre), "radius": size}
    return Loop(config, np.pi * ratio * size**2, centre + trace)


def star(rng, centre, size, most):
    count = rng.integers(3, most + 1)
    angles = 2 * np.pi * (np.arange(count) + rng.uniform(0, 0.7, count)) / count
    corners = centre + size * rng.uniform(0.4, 1, count) * np.exp(1j * (angles + rng.uniform(0, 7)))
    return corners if rng.random() < 0.5 else corners[::-1]


def polygon(rng, centre, size):
    corners = star(rng, centre, size, 9)
    config = {"polygon": pairs(corners)}
    if rng.random() < 0.4:
        half = size * complex(rng.uniform(0.3, 1), rng.uniform(0.3, 1))
        corners = centre + np.array([-half, half.conjugate(), half, -half.conjugate()])
        config = {"rectangle": np.transpose(pairs(corners[::2])).tolist()}
    sides = np.roll(corners, -1) - corners
    turns = np.angle(sides / np.roll(sides, 1))
    tangents = abs(np.tan(turns / 2))
    radius = 0
    if rng.random() < 0.5:
        widest = min(abs(sides) / (tangents + np.roll(tangents, -1)))
        radius = config["fillet"] = rng.uniform(0.1, 0.95) * widest
    ends = corners + radius * tangents * sides / abs(sides)
    centres = ends + 1j * np.sign(turns) * radius * sides / abs(sides)
    rounds = centres[:, None] + (ends - centres)[:, None] * np.exp(-1j * np.outer(turns, 1 - STEPS))
    lines = ends[:, None] + np.outer(np.roll(rounds[:, 0], -1) - ends, STEPS)
    area = cross(corners, sides).sum() / 2
    area -= radius**2 * (np.sign(turns) * tangents - turns / 2).sum()
    return Loop(config, abs(area), (np.hstack([rounds, lines]) if radius else lines).ravel())


def spline(points, ends):
    """The trace of a cubic by chord length, and the area that it sweeps around the origin."""
    knots = np.append(0, np.cumsum(abs(np.diff(points))))
    curve = CubicSpline(knots, points, bc_type=ends)
    nodes, weights = np.polynomial.legendre.leggauss(3)
    at = knots[:-1, None] + np.outer(np.diff(knots), (nodes + 1) / 2)
    area = np.diff(knots) @ cross(curve(at), curve(at, 1)) @ weights / 4
    return curve(knots[-1] * np.linspace(0, 1, 100 * len(points), endpoint=False)), area


def blob(rng, centre, size):
    corners = star(rng, centre, size, 7)
    closed = np.append(corners, corners[0])
    trace, area = spline(closed, "periodic")
    return Loop({"path": [{"spline": pairs(closed)}]}, abs(area), trace)


def path(rng, centre, size):
    corners = star(rng, centre, size, 6)
    steps, traces, area = [pairs(corners[0])], [], 0
    for start, end in zip(corners, np.roll(corners, -1), strict=True):
        kind, chord = rng.choice(["line", "arc", "spline"]), end - start
        if kind == "line":
            steps.append(pairs(end))
            trace, own = start + STEPS * chord, cross(start, end) / 2
        elif kind == "arc":
            sweep = rng.uniform(-3.5, 3.5)
            trace = start + chord * np.expm1(1j * sweep * STEPS) / np.expm1(1j * sweep)
            steps.append({"arc": pairs(end), "through": pairs(trace[70])})
            radius = abs(chord) / (2 * np.sin(sweep / 2))
            own = (cross(start, end) + radius**2 * (sweep - np.sin(sweep))) / 2
        else:
            shares = np.linspace(0, 1, rng.integers(4, 7))
            points = start + chord * (shares + 0.1j * rng.uniform(-1, 1, len(shares)))
            points[[0, -1]] = start, end
            steps.append({"spline": pairs(points[1:])})
            trace, own = spline(points, "not-a-knot")
        traces.append(trace)
        area += own
    return Loop({"path": steps}, abs(area), np.concatenate(traces))


def random_loop(rng, centre, size, kinds):
    while True:
        loop = kinds[rng.integers(len(kinds))](rng, centre, size)
        if loop.is_simple():
            return loop


def random_sketch(seed):
    """A sketch of about the size 1, its area, and that of its regions, which are all "insert"."""
    rng = np.random.default_rng(seed)
    outline = random_loop(rng, 0, 1, [ellipse, polygon, polygon, path, path, blob])
    wanted, inner = rng.integers(0, 6), []
    for _ in range(50):
        centre, size = complex(*rng.uniform(-1, 1, 2)), np.exp(rng.uniform(-3.5, -0.7))
        loop = random_loop(rng, centre, size, [ellipse, ellipse, ellipse, polygon, path, blob])
        if (
            len(inner) < wanted
            and outline.contains(loop.trace[0])
            and all(loop.distance(other) > 0.01 for other in [outline, *inner])
            and not any(
                loop.contains(other.trace[0]) or other.contains(loop.trace[0]) for other in inner
            )
        ):
            inner.append(loop)
    split = rng.binomial(len(inner), 0.75)
    holes, regions = inner[:split], inner[split:]
    sketch = {
        "outline": outline.config,
        "holes": [loop.config for loop in holes],
        "regions": [loop.config | {"name": "insert"} for loop in regions],
    }
    return sketch, outline.area - sum(a.area for a in holes), sum(a.area for a in regions)
