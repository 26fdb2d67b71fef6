"""Time calls of the Python module on one thread, for docs/python.md.

scripts/run python scripts/measure_calls.py configs/poisson.json runs/poisson
"""

import argparse
import itertools
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import iganet


def median_seconds(call: Callable[[], object], repeats: int) -> float:
    """Of processor time, after a first call that sets things up."""
    call()
    times = []
    for _ in range(repeats):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config")
    parser.add_argument("run", help="the folder of a run of that config")
    arguments = parser.parse_args()
    model = iganet.Model(arguments.run, threads=1)
    solver = iganet.Solver(arguments.config, threads=1)
    random = np.random.default_rng(0)

    def seconds_per_case(answer: Callable[[Any], object], size: int, repeats: int) -> float:
        draws = itertools.cycle(
            [
                {name: random.uniform(p.low, p.high, size) for name, p in model.parameters.items()}
                for _ in range(repeats)
            ]
        )
        return median_seconds(lambda: answer(next(draws)), repeats) / size

    calls: dict[str, Callable[[Any], object]] = {
        "predict(estimate=False)": partial(model.predict, estimate=False),
        "predict()": model.predict,
        "predict(tolerance=1e-8)": partial(model.predict, tolerance=1e-8),
        "solve(tolerance=1e-8)": partial(solver.solve, tolerance=1e-8),
    }
    for name, answer in calls.items():
        alone, among = seconds_per_case(answer, 1, 100), seconds_per_case(answer, 200, 3)
        print(f"{name:24} one case {1e3 * alone:.3g} ms, each of 200 {1e3 * among:.3g} ms")


if __name__ == "__main__":
    main()
