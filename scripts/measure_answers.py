"""Time whole commands and single calls of a trained model, for docs/performance.md.

scripts/run iganet-train --config configs/poisson.json
scripts/run python scripts/measure_answers.py configs/poisson.json runs/poisson

It needs built programs on the path, iganet-export among them, and a C compiler.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import iganet

MILLION = 1_000_000
SOLVED_CASES = 5000
C_CALLS = 200_000
C_PROGRAM = """
#include "model.h"
int main(void) {
    double x[MODEL_PARAMETERS], y[MODEL_QUANTITIES], bounds[MODEL_QUANTITIES];
    int outside = 0;
    for (int call = 0; call < CALLS; ++call) {
        for (int i = 0; i < MODEL_PARAMETERS; ++i)
            x[i] = model_ranges[i][0] + (model_ranges[i][1] - model_ranges[i][0]) * call / CALLS;
        outside += model_predict(x, y, bounds);
    }
    return outside;
}
"""


def stopwatch(*command: object, repeats: int = 3) -> float:
    """The median seconds of a whole command."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        subprocess.run(list(map(str, command)), check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def time_sweeps(config: str, run: str, folder: Path) -> None:
    output = ["--keep", "quantities", "--output", folder / "cases.h5"]
    infer = ["iganet-infer", run]
    print(f"one case, whole command: {stopwatch(*infer):.2f} s")
    print(f"a million to .h5: {stopwatch(*infer, '--sample', MILLION, *output):.2f} s")
    print(f"1e8, statistics only: {stopwatch(*infer, '--sample', 100 * MILLION, repeats=1):.1f} s")
    solve = ["iganet-solve", "--config", config, "--tolerance", 1e-3, *output, "--sample"]
    each = (stopwatch(*solve, SOLVED_CASES, repeats=1) - stopwatch(*solve, 2)) / SOLVED_CASES
    print(f"the solver at 1e-3: {1e6 * each:.0f} us a case, from {SOLVED_CASES}")


def time_export(run: str, folder: Path) -> None:
    (folder / "main.c").write_text(C_PROGRAM)
    stopwatch("iganet-export", run, "--output", folder / "model.c", repeats=1)
    for arguments in (["-c", "model.c"], [f"-DCALLS={C_CALLS}", "main.c", "model.o", "-lm"]):
        subprocess.run(["cc", "-O2", *arguments], cwd=folder, check=True)
    source, code = ((folder / name).stat().st_size / 1e3 for name in ("model.c", "model.o"))
    each = stopwatch(folder / "a.out") / C_CALLS
    print(f"exported C: {1e6 * each:.2f} us, {code:.0f} kB compiled, {source:.0f} kB of source")


def time_calls(config: str, run: str) -> None:
    model = iganet.Model(run, threads=1)
    solver = iganet.Solver(config, threads=1)
    ranges = np.array([(model.parameters[n].low, model.parameters[n].high) for n in model.varying])
    for size in (1, 200):
        rows = np.random.default_rng(0).uniform(ranges[:, 0], ranges[:, 1], (size, len(ranges)))
        cases = dict(zip(model.varying, rows.T, strict=True))
        calls: dict[str, Callable[[], object]] = {
            "quantities()": partial(model.quantities, rows),
            "jacobian()": partial(model.jacobian, rows),
            "predict(estimate=False)": partial(model.predict, cases, estimate=False),
            "predict()": partial(model.predict, cases),
            "predict(tolerance=1e-8)": partial(model.predict, cases, tolerance=1e-8),
            "solve(tolerance=1e-8)": partial(solver.solve, cases, tolerance=1e-8),
            "solve(tolerance=1e-8, gradient=True)": partial(
                solver.solve, cases, tolerance=1e-8, gradient=True
            ),
        }
        for name, call in calls.items():
            call()  # It sets things up.
            number, seconds = timeit.Timer(call).autorange()
            print(f"{name}, each of {size}: {1e6 * seconds / number / size:.3g} us")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config")
    parser.add_argument("run", help="the folder of a run of that config")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        time_sweeps(arguments.config, arguments.run, Path(folder))
        time_export(arguments.run, Path(folder))
    time_calls(arguments.config, arguments.run)


if __name__ == "__main__":
    main()
