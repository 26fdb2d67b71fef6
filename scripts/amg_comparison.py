"""Solves -lap(u) = 1 with u = 0 on all outer sides by an assembled matrix and algebraic multigrid.

It reads the patches and the space from the results of iganet-solve for that problem on a planar
geometry, compares the two solutions, and prints its times. It needs h5py, SciPy and PyAMG.
"""

import argparse
import json
import time
from dataclasses import dataclass
from importlib import import_module
from typing import Any

h5py = import_module("h5py")
np = import_module("numpy")
pyamg = import_module("pyamg")
sparse = import_module("scipy.sparse")
BSpline = import_module("scipy.interpolate").BSpline
KDTree = import_module("scipy.spatial").KDTree
connected_components = import_module("scipy.sparse.csgraph").connected_components

Array = Any


@dataclass
class Axis:
    knots: Array
    degree: int

    @property
    def size(self) -> int:
        return len(self.knots) - self.degree - 1

    def values(self, points: Array, order: int = 0) -> Array:
        return BSpline(self.knots, np.eye(self.size), self.degree)(points, nu=order)

    def greville(self) -> Array:
        return np.convolve(self.knots[1:-1], np.ones(self.degree) / self.degree, "valid")

    def gauss(self) -> tuple[Array, Array]:
        ends = np.unique(self.knots)
        points, weights = np.polynomial.legendre.leggauss(self.degree + 1)
        halves = np.diff(ends)[:, None] / 2
        return (ends[:-1, None] + halves * (points + 1)).ravel(), (halves * weights).ravel()

    def pairs(self) -> tuple[Array, Array]:
        numbers = np.arange(self.size)
        rows, columns = np.nonzero(abs(numbers[:, None] - numbers) <= self.degree)
        return rows, columns

    def products(self, test: int, trial: int) -> Array:
        """[pair of functions, Gauss point], with the weights."""
        points, weights = self.gauss()
        rows, columns = self.pairs()
        return sparse.csr_array(
            self.values(points, test).T[rows] * self.values(points, trial).T[columns] * weights
        )


def axes_of(group: Any) -> list[Axis]:
    return [Axis(group[f"knots_{i}"][:], int(group["degree"][i])) for i in range(2)]


def geometry_at(group: Any, points: list[Array], orders: tuple[int, int] = (0, 0)) -> Array:
    """[coordinate, v, u]: a derivative of a B-spline patch."""
    u, v = axes_of(group)
    net = group["points"][0].T.reshape(2, v.size, u.size)
    return v.values(points[1], orders[1]) @ net @ u.values(points[0], orders[0]).T


def assemble_patch(geometry: Any, axes: list[Axis]) -> tuple[Array, Array, Array, Array]:
    """Rows, columns and entries of the matrix, and the load, by sum factorisation."""
    u, v = axes
    (points_u, weights_u), (points_v, weights_v) = u.gauss(), v.gauss()
    along_u, along_v = (geometry_at(geometry, [points_u, points_v], d) for d in ((1, 0), (0, 1)))
    area = abs(along_u[0] * along_v[1] - along_u[1] * along_v[0])
    mixed = -(along_u * along_v).sum(0)
    metric = {
        (0, 0): (along_v**2).sum(0),
        (1, 1): (along_u**2).sum(0),
        (0, 1): mixed,
        (1, 0): mixed,
    }
    entries = sum(
        v.products(a, b) @ (u.products(1 - a, 1 - b) @ (factor / area).T).T
        for (a, b), factor in metric.items()
    )
    rows, columns = (
        np.add.outer(j * u.size, i).ravel() for j, i in zip(v.pairs(), u.pairs(), strict=True)
    )
    load = (v.values(points_v).T * weights_v) @ area @ (u.values(points_u).T * weights_u).T
    return rows, columns, np.ravel(entries), load.ravel()


def global_numbers(geometries: list[Any], spaces: list[list[Axis]]) -> list[Array]:
    """For each function of each patch its unknown, or -1 on an outer side."""
    places, sides = [], []
    first = 0
    for geometry, (u, v) in zip(geometries, spaces, strict=True):
        places.append(geometry_at(geometry, [u.greville(), v.greville()]).reshape(2, -1).T)
        grid = first + np.arange(u.size * v.size).reshape(v.size, u.size)
        sides += [grid[0], grid[-1], grid[:, 0], grid[:, -1]]
        first += grid.size
    rim = np.unique(np.concatenate(sides))
    twins = rim[KDTree(np.concatenate(places)[rim]).query_pairs(1e-6, output_type="ndarray")]
    _, labels = connected_components(
        sparse.coo_array((np.ones(len(twins)), twins.T), (first, first))
    )
    copies = np.bincount(labels)
    free = np.ones(len(copies), bool)
    for side in sides:
        free[labels[side]] &= copies[labels[side[1]]] > 1
    numbers = np.where(free, np.cumsum(free) - 1, -1)[labels].astype(np.int32)
    return list(np.split(numbers, np.cumsum([len(p) for p in places])[:-1]))


def assemble(
    geometries: list[Any], spaces: list[list[Axis]], numbers: list[Array]
) -> tuple[Array, Array]:
    size = max(own.max() for own in numbers) + 1
    load = np.zeros(size)
    triplets = []
    for geometry, axes, own in zip(geometries, spaces, numbers, strict=True):
        rows, columns, entries, part = assemble_patch(geometry, axes)
        kept = (own[rows] >= 0) & (own[columns] >= 0)
        triplets.append((entries[kept], own[rows[kept]], own[columns[kept]]))
        np.add.at(load, own[own >= 0], part[own >= 0])
    entries, rows, columns = map(np.concatenate, zip(*triplets, strict=True))
    return sparse.csr_matrix((entries, (rows, columns)), (size, size)), load


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results")
    with h5py.File(parser.parse_args().results) as file:
        names = list(file["spline/geometry"])
        geometries = [file["spline/geometry"][name] for name in names]
        if any(np.ptp(geometry["weights"][0]) > 0 for geometry in geometries):
            parser.error("the patches must be B-splines")
        fields = [file["spline/fields/u"][name] for name in names]
        spaces = [axes_of(field) for field in fields]
        theirs = np.concatenate([field["coefficients"][0, :, 0] for field in fields])
        start = time.perf_counter()
        numbers = global_numbers(geometries, spaces)
        matrix, load = assemble(geometries, spaces, numbers)
    assembled = time.perf_counter()
    levels = pyamg.smoothed_aggregation_solver(matrix)
    prepared = time.perf_counter()
    residuals: list[float] = []
    solution = levels.solve(load, tol=1e-8, maxiter=500, accel="cg", residuals=residuals)
    solved = time.perf_counter()
    difference = np.append(solution, 0)[np.concatenate(numbers)] - theirs
    report = {
        "unknowns": len(load),
        "assembly_seconds": assembled - start,
        "set_up_seconds": prepared - assembled,
        "solve_seconds": solved - prepared,
        "iterations": len(residuals) - 1,
        "difference": float(np.linalg.norm(difference) / np.linalg.norm(theirs)),
    }
    print(json.dumps(report))


if __name__ == "__main__":
    main()
