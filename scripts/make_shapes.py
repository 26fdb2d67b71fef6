"""Writes a family of four-sided shapes with wavy sides, as G+Smo files.

The files of configs/cushions come from: python scripts/make_shapes.py configs/cushions
"""

import argparse
import math
import random
from pathlib import Path

Point = complex

POINTS = 6
KNOTS = [0, 0, 0, 0.25, 0.5, 0.75, 1, 1, 1]
GREVILLE = [(KNOTS[i + 1] + KNOTS[i + 2]) / 2 for i in range(POINTS)]


def wavy_side(start: Point, end: Point, draws: random.Random) -> list[Point]:
    """The waves are low enough that no corner opens to 180 degrees."""
    bulge, ripple = draws.uniform(-0.12, 0.12), draws.uniform(-0.04, 0.04)
    heights = [bulge * math.sin(math.pi * t) + ripple * math.sin(2 * math.pi * t) for t in GREVILLE]
    return [start + (end - start) * complex(t, h) for t, h in zip(GREVILLE, heights, strict=True)]


def control_points(draws: random.Random) -> list[Point]:
    """Coons's blend of four sides, first direction fastest."""
    width = draws.uniform(0.8, 1.25)
    a, b, c, d = (
        complex(x * width + draws.uniform(-0.1, 0.1), y + draws.uniform(-0.1, 0.1))
        for y in (0, 1)
        for x in (0, 1)
    )
    south, north, west, east = (
        wavy_side(*ends, draws) for ends in ((a, b), (c, d), (a, c), (b, d))
    )
    return [
        (1 - v) * (south[i] - (1 - u) * a - u * b)
        + v * (north[i] - (1 - u) * c - u * d)
        + (1 - u) * west[j]
        + u * east[j]
        for j, v in enumerate(GREVILLE)
        for i, u in enumerate(GREVILLE)
    ]


def as_gismo(points: list[Point]) -> str:
    knots = " ".join(map(str, KNOTS))
    axes = "".join(
        f'<Basis type="BSplineBasis" index="{i}"><KnotVector degree="2">{knots}</KnotVector></Basis>\n'
        for i in range(2)
    )
    rows = "".join(
        "  ".join(f"{p.real:.4f} {p.imag:.4f}" for p in points[first : first + POINTS]) + "\n"
        for first in range(0, len(points), POINTS)
    )
    return (
        '<xml><Geometry type="TensorBSpline2" id="0"><Basis type="TensorBSplineBasis2">\n'
        f'{axes}</Basis><coefs geoDim="2">\n{rows}</coefs></Geometry></xml>\n'
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    draws = random.Random(options.seed)
    for number in range(options.count):
        (options.folder / f"cushion{number}.xml").write_text(as_gismo(control_points(draws)))


if __name__ == "__main__":
    main()
