from typing import Any

from numpy.typing import NDArray


class Error(Exception):
    """The base of iganet's errors."""


class InputError(Error, ValueError):
    """The input is at fault. The message names the place and the cause."""


class RunError(Error, RuntimeError):
    """The input was sound, but the work failed."""


class NotConverged(RunError):
    """Some cases missed the tolerance, or could not be checked. `results` has all cases."""

    results: dict[str, NDArray[Any]]
