"""Time the Euler steps of `iganet-bench ode` as one would write them by hand in Numba.

    python scripts/numba_duffing.py --device cuda --samples 1000000

It prints one JSON object for exact arithmetic, and one for Numba's `fastmath`.
"""

import argparse
import json
import math
import statistics
import timeit
from collections.abc import Callable
from importlib import import_module
from typing import Any

numba = import_module("numba")
numpy = import_module("numpy")
float32 = numba.float32

STEPS = 200_000
STEP = 10 / STEPS


def integrate(x: Any, v: Any) -> tuple[Any, Any]:
    """Every constant is cast, or Numba would compute in float64."""
    h = float32(STEP)
    for i in range(STEPS):
        force = float32(10) * math.sin(float32(i) * h) - float32(0.1) * v - x * x * x
        x, v = x + h * v, v + h * force
    return x, v


def on_cpu(start: Any, fastmath: bool) -> Callable[[], Any]:
    one = numba.njit(integrate, fastmath=fastmath)

    def every(start: Any, end: Any) -> None:
        for case in numba.prange(start.shape[1]):
            end[0, case], end[1, case] = one(start[0, case], start[1, case])

    compiled = numba.njit(every, parallel=True, fastmath=fastmath)
    end = numpy.empty_like(start)
    return lambda: compiled(start, end)


def on_gpu(start: Any, fastmath: bool) -> Callable[[], Any]:
    cuda = import_module("numba.cuda")
    one = cuda.jit(integrate, device=True, fastmath=fastmath)

    def every(start: Any, end: Any) -> None:
        case = cuda.grid(1)
        if case < start.shape[1]:
            end[0, case], end[1, case] = one(start[0, case], start[1, case])

    kernel = cuda.jit(every, fastmath=fastmath)[-(-start.shape[1] // 128), 128]
    given, end = cuda.to_device(start), cuda.to_device(start)

    def run() -> None:
        kernel(given, end)
        cuda.synchronize()

    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--samples", type=int, default=20_000, help="cases")
    options = parser.parse_args()
    start = numpy.random.default_rng(0).uniform(-1, 1, (2, options.samples)).astype("float32")
    for fastmath in (False, True):
        run = (on_cpu if options.device == "cpu" else on_gpu)(start, fastmath)
        run()
        seconds = statistics.median(timeit.repeat(run, number=1, repeat=3))
        row = {
            "variant": "numba-fastmath" if fastmath else "numba",
            "cases": options.samples,
            "seconds": seconds,
            "ns_per_step": 1e9 * seconds / (options.samples * STEPS),
        }
        print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main()
