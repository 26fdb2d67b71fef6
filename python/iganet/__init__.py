"""Networks that learn whole families of PDE solutions, and the classical solver behind them.

run = iganet.train("poisson.json", "runs/poisson", max_seconds=30)
results = iganet.Model(run.folder).predict({"width": np.linspace(1.2, 2, 50), "angle": 0.5})
results["quantities/heat"], results["error_estimate"]
"""

from . import _libtorch as _libtorch  # isort: skip

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arguments, _native
from ._arguments import Cases, Config, Files, Parameter, Results, StrPath, Tolerance
from ._errors import Error, InputError, NotConverged, RunError

__all__ = [
    "Error",
    "InputError",
    "Model",
    "NotConverged",
    "Parameter",
    "Results",
    "RunError",
    "Solver",
    "Training",
    "solve",
    "train",
]
__version__ = _native.version()


@dataclass(frozen=True)
class Training:
    """The errors are those on unseen cases."""

    folder: Path
    steps: int
    seconds: float
    mean_error: float
    max_error: float
    missed_target: bool
    """Whether the config has a training.target_error that was not reached."""


class _Source:
    parameters: dict[str, Parameter]
    """By name, in the order of the config."""

    def _adopt(self, native: _native.Model | _native.Solver) -> None:
        self._source = native
        self.parameters = {entry[0]: Parameter(*entry) for entry in native.parameters()}

    def _answer(
        self,
        cases: Cases | None,
        tolerance: Tolerance,
        grid: int,
        points: ArrayLike | None,
        spline: bool,
        *,
        estimate: bool = True,
        galerkin: bool = False,
        mesh_error: bool = False,
        mesh_tolerance: Tolerance = None,
        gradient: bool = False,
    ) -> Results:
        flat, shape = _arguments.flatten(cases, self.parameters)
        places = None if points is None else _arguments.real_numbers(points, "points")
        of_fields, by_name = _arguments.tolerances(tolerance, "tolerance")
        datasets, shape_files, messages, misses = self._source.answer(
            flat,
            of_fields,
            bool(estimate),
            _arguments.whole(grid, "grid"),
            places,
            bool(spline),
            bool(galerkin),
            by_name,
            bool(mesh_error),
            *_arguments.tolerances(mesh_tolerance, "mesh_tolerance"),
            bool(gradient),
        )
        results = _arguments.arrange(datasets, shape_files, shape)
        for message in messages:
            warnings.warn(message, stacklevel=3)
        if misses:
            error = NotConverged(misses)
            error.results = results
            raise error
        return results


class Model(_Source):
    """A trained network, from a checkpoint.h5 or the folder of a run.

    `device` is auto, cpu, cuda[:N], hip[:N] or xpu[:N]. With `threads=0` it takes the cores that
    the process may use. `verbose` shows the log and progress on standard error.
    """

    _source: _native.Model
    varying: list[str]
    """The names of the parameters that have a range, in the order of the config."""
    quantity_names: list[str]

    def __init__(
        self, checkpoint: StrPath, *, device: str = "auto", threads: int = 0, verbose: bool = False
    ) -> None:
        self._adopt(_native.Model(checkpoint, _arguments.options(device, threads, verbose)))

    def _adopt(self, native: _native.Model | _native.Solver) -> None:
        super()._adopt(native)
        self.varying = [name for name, own in self.parameters.items() if own.low < own.high]
        self.quantity_names = self._source.quantity_names()

    def with_geometry(self, files: Files) -> "Model":
        """For a model of a family of shapes: one that answers all cases on each of these files."""
        other = Model.__new__(Model)
        other._adopt(self._source.with_geometry(_arguments.file_names(files)))
        return other

    def predict(
        self,
        cases: Cases | None = None,
        *,
        tolerance: Tolerance = None,
        estimate: bool = True,
        grid: int = 0,
        points: ArrayLike | None = None,
        spline: bool = False,
        mesh_error: bool = False,
        gradient: bool = False,
    ) -> Results:
        """The network's answers, as arrays by the names that a results file gives them.

        cases: numbers or arrays by parameter, which broadcast; for a function also a formula, or
            coefficients of the shape (..., 1 or cases, coefficients). A parameter that is left out
            takes the middle of its range.
        tolerance: iterate from the answer until the estimated relative error is below this. In
            {"peak": 0.01, None: 1e-4}, a name stands for that quantity's error in its own units.
        estimate: False spares the error estimate, unless there is a tolerance.
        grid: add the fields at so many equally spaced parametric values a direction.
        points: add the fields at these physical points (points, coordinates); time comes last.
        spline: add the knots and coefficients of the geometry and the fields.
        mesh_error: also estimate the errors of the mesh, from a solve with each element halved.
        gradient: add "gradients/QUANTITY/PARAMETER": the network's, or with a tolerance the solution's.
        """
        return self._answer(
            cases,
            tolerance,
            grid,
            points,
            spline,
            estimate=estimate,
            mesh_error=mesh_error,
            gradient=gradient,
        )

    def quantities(self, parameters: ArrayLike) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The quantities straight from the parameters, and their bounds, in microseconds.

        The last axis of `parameters` follows `varying`, and that of the results `quantity_names`.
        A parameter outside its range is held at the nearer end, with a warning and NaN as bounds.
        """
        rows, cases = self._rows(parameters)
        shape = rows.shape[:-1] + (len(self.quantity_names),)
        values, bounds = np.empty(shape), np.empty(shape)
        if not self._source.quantities(cases, rows, values, bounds):
            self._warn_of_ranges(rows)
        return values, bounds

    def jacobian(self, parameters: ArrayLike) -> NDArray[np.float64]:
        """The exact derivatives of those quantities, as (..., quantity, parameter)."""
        rows, cases = self._rows(parameters)
        derivatives = np.empty(rows.shape[:-1] + (len(self.quantity_names), len(self.varying)))
        if not self._source.jacobian(cases, rows, derivatives):
            self._warn_of_ranges(rows)
        return derivatives

    def _rows(self, parameters: ArrayLike) -> tuple[NDArray[np.float64], int]:
        is_plain = type(parameters) is np.ndarray and parameters.dtype == np.float64
        if is_plain:
            rows = np.ascontiguousarray(parameters, np.float64)
        else:
            rows = _arguments.real_numbers(parameters, "parameters")
        size = len(self.varying)
        if size > 0 and rows.shape[-1:] != (size,):
            raise InputError(
                f"parameters: the shape is {rows.shape}, and must be (cases, {size}) "
                f"for {', '.join(self.varying)}"
            )
        if not is_plain and getattr(parameters, "dtype", None) == np.float32:
            # An end of a range may have been rounded outwards.
            for end in ("low", "high"):
                exact = np.array([getattr(self.parameters[name], end) for name in self.varying])
                rows = np.ascontiguousarray(np.where(rows == exact.astype(np.float32), exact, rows))
        return rows, rows.size // max(size, 1)

    def _warn_of_ranges(self, rows: NDArray[np.float64]) -> None:
        for name, values in zip(self.varying, rows.reshape(-1, len(self.varying)).T, strict=True):
            low, high = self.parameters[name].low, self.parameters[name].high
            if (outside := values[(values < low) | (values > high)]).size > 0:
                warnings.warn(
                    f"{name} = {outside[0]} is outside its range [{low}, {high}], "
                    "and is held at the nearer end",
                    stacklevel=3,
                )


class Solver(_Source):
    """The classical solver of a config, which is a dict or the path of a file.

    `overrides` change keys of the config, as in {"space.elements": 32}. The files of `geometry`
    take the place of its own. The other options are those of Model.
    """

    def __init__(
        self,
        config: Config,
        *,
        overrides: Mapping[str, Any] | None = None,
        geometry: Files = (),
        device: str = "auto",
        threads: int = 0,
        verbose: bool = False,
    ) -> None:
        loaded = _arguments.load_config(config, overrides, geometry)
        self._adopt(_native.Solver(loaded, _arguments.options(device, threads, verbose)))

    def solve(
        self,
        cases: Cases | None = None,
        *,
        tolerance: Tolerance = None,
        grid: int = 0,
        points: ArrayLike | None = None,
        spline: bool = False,
        galerkin: bool = False,
        mesh_error: bool = False,
        mesh_tolerance: Tolerance = None,
        gradient: bool = False,
    ) -> Results:
        """As Model.predict, to 1e-10 by default. A stiff ODE needs `galerkin`.

        mesh_tolerance: refine the mesh until its errors are below this, in the form of `tolerance`.
        """
        return self._answer(
            cases,
            tolerance,
            grid,
            points,
            spline,
            galerkin=galerkin,
            mesh_error=mesh_error,
            mesh_tolerance=mesh_tolerance,
            gradient=gradient,
        )


def solve(
    config: Config,
    cases: Cases | None = None,
    *,
    tolerance: Tolerance = None,
    grid: int = 0,
    points: ArrayLike | None = None,
    spline: bool = False,
    galerkin: bool = False,
    mesh_error: bool = False,
    mesh_tolerance: Tolerance = None,
    gradient: bool = False,
    overrides: Mapping[str, Any] | None = None,
    geometry: Files = (),
    device: str = "auto",
    threads: int = 0,
    verbose: bool = False,
) -> Results:
    """Solver(config).solve(cases) in one call. Keep a Solver to call it more than once."""
    solver = Solver(
        config,
        overrides=overrides,
        geometry=geometry,
        device=device,
        threads=threads,
        verbose=verbose,
    )
    return solver._answer(
        cases,
        tolerance,
        grid,
        points,
        spline,
        galerkin=galerkin,
        mesh_error=mesh_error,
        mesh_tolerance=mesh_tolerance,
        gradient=gradient,
    )


def train(
    config: Config,
    folder: StrPath,
    *,
    steps: int | None = None,
    max_seconds: float | None = None,
    seed: int | None = None,
    resume: bool = False,
    overrides: Mapping[str, Any] | None = None,
    geometry: Files = (),
    device: str = "auto",
    threads: int = 0,
    verbose: bool = False,
) -> Training:
    """Trains on a config, and writes into `folder` what iganet-train does.

    Either of `steps` and `max_seconds` replaces both limits of the config. Ctrl-C writes a
    checkpoint and then raises KeyboardInterrupt; `resume` goes on from there. Without it, a
    checkpoint in the folder is an error. The other options are those of Solver.
    """
    loaded = _arguments.load_config(config, overrides, geometry)
    options = _arguments.options(device, threads, verbose)
    steps = None if steps is None else _arguments.whole(steps, "steps", 63)
    seed = None if seed is None else _arguments.whole(seed, "seed", 63)
    max_seconds = _arguments.real(max_seconds, "max_seconds")
    done = _native.train(loaded, folder, steps, max_seconds, seed, bool(resume), options)
    for message in done[5]:
        warnings.warn(message, stacklevel=2)
    return Training(Path(folder), *done[:5])
