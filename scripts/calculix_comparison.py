"""Solves one 3D solid by CalculiX's quadratic bricks and by iganet-solve, at equal true error.

The solid is a quarter of a thick ring. Its surface is held at Kelvin's displacement for a point
force in the hole, which is then the solution. Times are those of whole commands. It needs NumPy.
"""

import argparse
import csv
import itertools
import json
import os
import subprocess
import tempfile
import time
from importlib import import_module
from pathlib import Path
from typing import Any

np = import_module("numpy")

Array = Any

POISSON_RATIO = 0.3
SQUARE = [(-1, -1), (1, -1), (1, 1), (-1, 1)]
MIDDLES = [(0, -1), (1, 0), (0, 1), (-1, 0)]
# The nodes of a C3D20 element, in CalculiX's order.
BRICK = np.array(
    [(*at, z) for layer in (SQUARE, MIDDLES) for z in (-1, 1) for at in layer]
    + [(*at, 0) for at in SQUARE]
)


def ring(at: Array) -> Array:
    radius, angle = 1 + at[..., 0], np.pi / 2 * at[..., 1]
    return np.stack([radius * np.cos(angle), radius * np.sin(angle), at[..., 2]], -1)


def kelvin(points: Array) -> Array:
    """For the force (1, 1, 1) at (0, 0, 1/2), up to a factor."""
    away = points - [0, 0, 0.5]
    distance = np.linalg.norm(away, axis=-1, keepdims=True)
    return (3 - 4 * POISSON_RATIO) / distance + away * away.sum(-1, keepdims=True) / distance**3


def serendipity(at: Array) -> Array:
    """[point, node]: the shape functions of a brick."""
    along = at[:, None] * BRICK
    factors = np.where(BRICK == 0, 1 - at[:, None] ** 2, (1 + along) / 2).prod(-1)
    return factors * np.where(BRICK.all(-1), along.sum(-1) - 2, 1)


def timed(command: list[str], folder: Path, threads: int) -> float:
    start = time.perf_counter()
    environment = {**os.environ, "OMP_NUM_THREADS": str(threads)}
    subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
    return time.perf_counter() - start


def by_calculix(options: argparse.Namespace, size: int, solver: str, folder: Path) -> list[float]:
    """The unknowns, the relative L2 error and the seconds."""
    centres = np.array(list(itertools.product(range(1, 2 * size, 2), repeat=3)))
    places, bricks = np.unique(
        (centres[:, None] + BRICK).reshape(-1, 3), axis=0, return_inverse=True
    )
    bricks = bricks.reshape(-1, 20)
    nodes = ring(places / (2 * size))
    held = np.flatnonzero((places % (2 * size) == 0).any(-1))
    lines = ["*NODE, NSET=ALL"]
    lines += [f"{i + 1},{x:.12f},{y:.12f},{z:.12f}" for i, (x, y, z) in enumerate(nodes)]
    lines += ["*ELEMENT, TYPE=C3D20R, ELSET=SOLID"]
    for number, brick in enumerate(bricks + 1, 1):
        lines += [",".join(map(str, [number, *brick[:15], ""])), ",".join(map(str, brick[15:]))]
    lines += ["*MATERIAL, NAME=M", "*ELASTIC", f"1,{POISSON_RATIO}"]
    lines += ["*SOLID SECTION, ELSET=SOLID, MATERIAL=M", "*STEP", f"*STATIC, SOLVER={solver}"]
    lines += ["*BOUNDARY"]
    for node, values in zip(held + 1, kelvin(nodes[held]), strict=True):
        lines += [f"{node},{axis},{axis},{value:.12f}" for axis, value in enumerate(values, 1)]
    lines += ["*NODE PRINT, NSET=ALL", "U", "*END STEP", ""]
    (folder / "ring.inp").write_text("\n".join(lines))
    seconds = timed([options.ccx, "ring"], folder, options.threads)

    rows = (folder / "ring.dat").read_text().split("displacements")[1].splitlines()[1:]
    found = np.loadtxt(rows)[:, 1:]
    points, weights = (
        np.array(list(itertools.product(part, repeat=3)))
        for part in np.polynomial.legendre.leggauss(4)
    )
    shapes = serendipity(points)
    positions = shapes @ nodes[bricks]
    measure = weights.prod(-1) * np.hypot(positions[..., 0], positions[..., 1])
    exact = kelvin(positions)
    squares = [(measure * (u**2).sum(-1)).sum() for u in (shapes @ found[bricks] - exact, exact)]
    return [3 * (len(nodes) - len(held)), np.sqrt(squares[0] / squares[1]), seconds]


def by_iganet(options: argparse.Namespace, error: float, folder: Path) -> list[float]:
    """The same for the coarsest cubic splines that are as exact."""
    for size in itertools.count(2):
        config = {
            "define": {
                "r": ["x", "y", "z - 0.5"],
                "w": f"{3 - 4 * POISSON_RATIO}/norm(r)*[1, 1, 1] + r*dot(r, [1, 1, 1])/norm(r)^3",
            },
            "geometry": {
                "box": [[1, 2], [0, "pi/2"], [0, 1]],
                "map": ["x*cos(y)", "x*sin(y)", "z"],
            },
            "space": {"degree": 3, "elements": size},
            "pde": {"type": "elasticity", "young": 1, "poisson_ratio": POISSON_RATIO},
            "boundary": [{"sides": "all", "dirichlet": "w"}],
            "exact": {"u": "w"},
        }
        (folder / "ring.json").write_text(json.dumps(config))
        command = [options.solve, "--config=ring.json", "--output=ring.csv", "--device=cpu"]
        seconds = timed([*command, f"--threads={options.threads}"], folder, options.threads)
        with (folder / "ring.csv").open() as file:
            own = float(next(csv.DictReader(file))["true_error"])
        if own <= error:
            break
    return [3 * (size + 1) ** 3, own, seconds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ccx", default="ccx")
    parser.add_argument("--solve", default="iganet-solve")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--bricks", type=int, nargs="+", default=[8, 16], help="along each axis")
    options = parser.parse_args()

    def show(name: str, row: list[float]) -> None:
        print(f"| {name} | {row[0]} | {row[1]:.1e} | {row[2]:.1f} |", flush=True)

    with tempfile.TemporaryDirectory() as folder:
        for size in options.bricks:
            errors = []
            for solver in ("SPOOLES", "ITERATIVE CHOLESKY"):
                row = by_calculix(options, size, solver, Path(folder))
                show(f"CalculiX, {solver.lower()}", row)
                errors.append(row[1])
            show("iganet-solve", by_iganet(options, min(errors), Path(folder)))


if __name__ == "__main__":
    main()
