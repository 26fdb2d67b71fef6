from os import PathLike
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Path: TypeAlias = str | PathLike[str]
_Numbers: TypeAlias = NDArray[np.float64]

def version() -> str: ...

class Options:
    def __init__(self, device: str, threads: int, verbose: bool, /) -> None: ...

class Config:
    @staticmethod
    def from_file(file: _Path, overrides: list[str], geometry: list[str], /) -> Config: ...
    @staticmethod
    def from_json(json: str, overrides: list[str], geometry: list[str], /) -> Config: ...

def train(
    config: Config,
    folder: _Path,
    steps: int | None,
    max_seconds: float | None,
    seed: int | None,
    resume: bool,
    options: Options,
    /,
) -> tuple[int, float, float, float, bool, list[str]]: ...

class _Source:
    def parameters(self) -> list[tuple[str, float, float, bool, int]]: ...
    def answer(
        self,
        cases: dict[str, str | _Numbers],
        tolerance: float | None,
        estimate: bool,
        grid: int,
        points: _Numbers | None,
        spline: bool,
        galerkin: bool,
        quantity_tolerances: dict[str, float],
        mesh_error: bool,
        mesh_tolerance: float | None,
        quantity_mesh_tolerances: dict[str, float],
        gradient: bool,
        /,
    ) -> tuple[dict[str, NDArray[Any]], list[str], list[str], str]: ...

class Model(_Source):
    def __init__(self, checkpoint: _Path, options: Options, /) -> None: ...
    def with_geometry(self, files: list[str], /) -> Model: ...
    def quantity_names(self) -> list[str]: ...
    def quantities(
        self, cases: int, parameters: _Numbers, values: _Numbers, bounds: _Numbers, /
    ) -> bool: ...
    def jacobian(self, cases: int, parameters: _Numbers, derivatives: _Numbers, /) -> bool: ...

class Solver(_Source):
    def __init__(self, config: Config, options: Options, /) -> None: ...
