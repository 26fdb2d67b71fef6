"""Measure how well iganet-infer --fit locates the source of configs/annulus.json.

scripts/run iganet-train --config configs/annulus.json --steps 1300
scripts/run python scripts/measure_fit.py runs/annulus
"""

import argparse
import csv
import math
import os
import random
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = Path(os.environ.get("IGANET_BUILD_DIR", ROOT / "build")) / "bin"
SHAPE = {"r": 0.5, "a": 1.5, "b": 1.5}
SIZE = 1.5
SENSORS = [
    (radius * math.cos(angle), radius * math.sin(angle))
    for radius in (0.7, 1.0, 1.3)
    for angle in (0.2, 0.6, 1.0, 1.4)
]


@dataclass
class Trial:
    misses: list[float]  # of cx and cy
    standard_errors: list[float]
    seconds: float


def run(program: str, *arguments: object) -> str:
    command = [str(PROGRAMS / program), *map(str, arguments), "--threads=1", "--quiet"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def write_table(path: Path, header: str, rows: list[tuple[float, ...]]) -> Path:
    path.write_text("\n".join([header, *(",".join(map(repr, row)) for row in rows)]))
    return path


def fixed(shape: dict[str, float]) -> list[str]:
    return [f"--param={name}={value}" for name, value in shape.items()]


def readings(folder: Path, sources: list[tuple[float, ...]]) -> list[list[float]]:
    """What the classical solver gives at the sensors, for each source."""
    output = folder / "solved.csv"
    run(
        "iganet-solve",
        f"--config={ROOT / 'configs/annulus.json'}",
        *fixed(SHAPE),
        f"--cases={write_table(folder / 'sources.csv', 'cx,cy', sources)}",
        f"--points={write_table(folder / 'sensors.csv', 'x,y', [*SENSORS])}",
        f"--output={output}",
    )
    values = [float(row["u"]) for row in csv.DictReader(output.read_text().splitlines())]
    return [values[i : i + len(SENSORS)] for i in range(0, len(values), len(SENSORS))]


def trials(model: Path, draws: int, noise: float, options: list[str]) -> list[Trial]:
    """`noise` is the standard deviation, as a share of the largest reading."""
    draw = random.Random(0)
    sources: list[tuple[float, ...]] = [
        (draw.uniform(0.4, 1), draw.uniform(0.4, 1)) for _ in range(draws)
    ]
    found = []
    with tempfile.TemporaryDirectory() as name:
        for source, values in zip(sources, readings(Path(name), sources), strict=True):
            rows: list[tuple[float, ...]] = [
                (*sensor, draw.gauss(value, noise * max(values)))
                for sensor, value in zip(SENSORS, values, strict=True)
            ]
            table = write_table(Path(name) / "measured.csv", "x,y,u", rows)
            before = os.times()
            lines = run("iganet-infer", model, "--fit", table, *options).splitlines()
            after = os.times()
            cx, cy = (line.split() for line in lines if line.split()[:1] in (["cx"], ["cy"]))
            found.append(
                Trial(
                    [float(cx[1]) - source[0], float(cy[1]) - source[1]],
                    [float(cx[2]), float(cy[2])],
                    sum(after[2:4]) - sum(before[2:4]),
                )
            )
    return found


def report(title: str, found: list[Trial], noisy: bool = False) -> None:
    distances = [math.hypot(*trial.misses) / SIZE for trial in found]
    seconds = [trial.seconds for trial in found]
    print(
        f"{title}, {len(found)} draws: distance over size {statistics.median(distances):.1e}, "
        f"at worst {max(distances):.1e}; {statistics.median(seconds):.2f} CPU s, "
        f"at worst {max(seconds):.2f}"
    )
    if noisy:
        covered = [
            abs(miss) <= 2 * error
            for trial in found
            for miss, error in zip(trial.misses, trial.standard_errors, strict=True)
        ]
        print(f"  within two standard errors: {sum(covered)} of {len(covered)} coordinates")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--exact", type=int, default=20, help="draws without noise")
    parser.add_argument("--noisy", type=int, default=300, help="draws with noise")
    arguments = parser.parse_args()
    known = fixed(SHAPE)
    if arguments.exact > 0:
        report("exact", trials(arguments.model, arguments.exact, 0, known))
        report("shape unknown too", trials(arguments.model, arguments.exact, 0, []))
    if arguments.noisy > 0:
        report("1% noise", trials(arguments.model, arguments.noisy, 0.01, known), noisy=True)


if __name__ == "__main__":
    main()
