"""Turns what people pass into what the native module takes, and its results back."""

import json
import math
import numbers
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._errors import InputError


class Columns(Protocol):
    """Values by the names of parameters: a dict, a DataFrame, an HDF5 group."""

    def keys(self) -> Iterable[str]: ...
    def __getitem__(self, name: str, /) -> Any: ...


StrPath: TypeAlias = str | os.PathLike[str]
Files: TypeAlias = StrPath | Iterable[StrPath]
Config: TypeAlias = Mapping[str, Any] | StrPath
Cases: TypeAlias = Columns | NDArray[np.void]
Results: TypeAlias = dict[str, NDArray[Any]]
Shape: TypeAlias = tuple[int, ...]
Tolerance: TypeAlias = float | Mapping[str, float] | Mapping[str | None, float] | None


@dataclass(frozen=True)
class Parameter:
    """`low` and `high` are equal for a constant, and both the mean for a function."""

    name: str
    low: float
    high: float
    logarithmic: bool
    coefficients: int
    """Those of a function's spline; 0 for a number."""


def file_names(files: Files) -> list[str]:
    return [os.fspath(f) for f in ([files] if isinstance(files, str | os.PathLike) else files)]


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise TypeError(f"a {type(value).__name__} has no form in JSON")


def _json(value: object, place: str) -> str:
    try:
        return json.dumps(value, default=_plain, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"{place}: {error}") from None


def load_config(
    config: Config, overrides: Mapping[str, Any] | None, files: Files
) -> _native.Config:
    changes = [f"{key}={_json(value, key)}" for key, value in (overrides or {}).items()]
    if isinstance(config, str | os.PathLike):
        return _native.Config.from_file(config, changes, file_names(files))
    return _native.Config.from_json(_json(config, "config"), changes, file_names(files))


def whole(value: float, place: str, bits: int = 31) -> int:
    """Takes 1e5 too."""
    if not isinstance(value, numbers.Real) or not abs(value) < 2**bits or value % 1:
        raise InputError(f"{place}: expected a whole number below 2^{bits}, not {value!r}")
    return int(value)


def real(value: float | None, place: str) -> float | None:
    if not isinstance(value, numbers.Real | None):
        raise InputError(f"{place}: expected a number, not {value!r}")
    return None if value is None else float(value)


def tolerances(given: Tolerance, place: str) -> tuple[float | None, dict[str, float]]:
    """That of the fields, and those of quantities by name."""
    entries: Mapping[Any, Any] = given if isinstance(given, Mapping) else {None: given}
    values = {name: real(value, place) for name, value in entries.items()}
    field = values.pop(None, None)
    return field, {str(name): value for name, value in values.items() if value is not None}


def options(device: str, threads: int, verbose: bool) -> _native.Options:
    return _native.Options(str(device), whole(threads, "threads"), bool(verbose))


def real_numbers(values: ArrayLike, place: str) -> NDArray[np.float64]:
    try:
        if np.iscomplexobj(values) or np.ma.is_masked(values):
            raise ValueError("some are complex or masked")
        return np.asarray(values, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{place}: these are not real numbers: {error}") from None


def flatten(
    cases: Cases | None, parameters: Mapping[str, Parameter]
) -> tuple[dict[str, str | NDArray[np.float64]], Shape]:
    """One row for each case or one for all, and the shape that the cases broadcast to."""
    if cases is None:
        return {}, ()
    if isinstance(cases, np.ndarray) and cases.dtype.names:
        names: Iterable[str] = cases.dtype.names
    elif hasattr(cases, "keys"):
        names = cases.keys()
    else:
        example = next(iter(parameters), "name")
        raise InputError(f'the cases must have names, as in {{"{example}": values}}')

    flat: dict[str, str | NDArray[np.float64]] = {}
    arrays = {}
    shapes = {}
    for key in names:
        name, values = str(key), cases[key]
        if isinstance(values, str):
            flat[name] = values
            continue
        array = arrays[name] = real_numbers(values, name)
        is_spline = array.ndim > 1 and name in parameters and parameters[name].coefficients > 0
        shapes[name] = array.shape[:-1] if is_spline else array.shape
    try:
        shape: Shape = np.broadcast_shapes(*set(shapes.values()))
    except ValueError:
        listed = ", ".join(f"{name} has {own}" for name, own in shapes.items())
        raise InputError(f"the shapes of the cases do not broadcast: {listed}") from None
    for name, array in arrays.items():
        row = array.shape[len(shapes[name]) :]
        if math.prod(shapes[name]) != 1:
            array = np.ascontiguousarray(np.broadcast_to(array, shape + row))
        flat[name] = array.reshape(math.prod(array.shape[: array.ndim - len(row)]), *row)
    return flat, shape


def arrange(datasets: Results, shape_files: list[str], shape: Shape) -> Results:
    """Gives each dataset its type, and its axis of cases their shape if that has several axes."""
    for name, array in datasets.items():
        is_basis = name.startswith("spline/") and name != "spline/time" and array.ndim == 1
        is_common = is_basis or name == "points/x" or (name == "grid/t" and array.ndim == 1)
        if name in ("points/inside", "diverges"):
            array = array.astype(np.bool_)
        elif name in ("iterations", "shapes/index") or (is_basis and name.endswith("/degree")):
            array = array.astype(np.int64)
        if len(shape) > 1 and not is_common:
            files = len(array) // math.prod(shape)
            array = array.reshape((files,) * (files > 1) + shape + array.shape[1:])
        datasets[name] = array
    if shape_files:
        datasets["shapes/files"] = np.array(shape_files)
    return datasets
