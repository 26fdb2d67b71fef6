"""Measure the benchmarks, and bring the tables and the figure of docs/performance.md up to date.

    python scripts/measure_performance.py measure --device cpu --output cpu.jsonl
    python scripts/measure_performance.py report cpu.jsonl gpu.jsonl

`measure` needs SciPy for the spline run on a CPU, and `report` needs matplotlib. A table goes
between the lines `<!-- table NAME-cpu -->` (or `NAME-gpu`) and `<!-- end -->`.
"""

import argparse
import json
import math
import re
import statistics
import subprocess
import sys
import timeit
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent

Row = dict[str, Any]
# The value that a row must have for each key; a tuple allows any of its entries.
Filter = Mapping[str, object]


@dataclass(frozen=True)
class Run:
    """Calls of iganet-bench: one for each count of samples, or one with its default."""

    arguments: str
    samples: Sequence[int] = ()


class Value:
    """A key of the rows that pass a filter. Of several, the least counts."""

    def __init__(self, key: str, **where: object) -> None:
        self.key = key
        self.where = where

    def among(self, rows: Sequence[Row], line: Filter) -> float | None:
        found = [row.get(self.key) for row in select(rows, {**line, **self.where})]
        return min((float(value) for value in found if value is not None), default=None)


@dataclass(frozen=True)
class Column:
    title: str
    value: Value
    over: Value | None = None
    percent: bool = False


@dataclass(frozen=True)
class Table:
    """A line for each combination of the keys in `by`, among the rows that pass `where`."""

    run: str
    where: Filter
    by: Sequence[str]
    columns: Sequence[Column]


# A row has the keys that iganet-bench prints, `run`, and `all_threads`: no row of its run has more.
ANNULUS = "--config configs/annulus.json --set training.strategy=fresh"
RUNS = {
    "spline": Run("spline", samples=[10**2, 10**3, 10**4, 10**5, 10**6, 10**7, 4 * 10**7]),
    "formula": Run("formula"),
    "operator": Run("operator --degree 3"),
    "contraction": Run("contraction"),
    "step": Run(f"step {ANNULUS}"),
    "train": Run(f"train {ANNULUS}"),
    "infer": Run(f"infer {ANNULUS}"),
}

LIBTORCH = tuple(
    method + indices + gradient
    for method in ("kronecker", "stepwise")
    for indices in ("", "+indices")
    for gradient in ("", "+gradient")
)
TIME = Value("ns_per_sample")
FUSED = Value("ns_per_sample", variant="fused")
BEST_LIBTORCH = Value("ns_per_sample", variant=LIBTORCH)
SCIPY = Value("ns_per_sample", variant="scipy")
ONE_THREAD = Value("unknowns_per_second", threads=1)
SHARE_OF_ROOF = Column("share of roof", Value("share_of_roof", variant="fused"), percent=True)

TABLES = {
    "spline": Table(
        "spline",
        {"samples": (10**6, 4 * 10**7), "all_threads": True},
        ["samples", "knots", "dtype"],
        [
            Column("fused, ns", FUSED),
            SHARE_OF_ROOF,
            Column("best LibTorch, ns", BEST_LIBTORCH),
            Column("ratio", BEST_LIBTORCH, over=FUSED),
        ],
    ),
    "scipy": Table(
        "spline",
        {"samples": 10**6, "dtype": "float64", "threads": 1},
        ["knots"],
        [Column("fused, ns", FUSED), Column("SciPy, ns", SCIPY), Column("ratio", SCIPY, FUSED)],
    ),
    "threads": Table(
        "spline",
        {"samples": 10**7, "variant": "fused", "knots": "nonuniform", "dtype": "float64"},
        ["threads"],
        [Column("ns", TIME), Column("speed-up", Value("ns_per_sample", threads=1), over=TIME)],
    ),
    "formula": Table(
        "formula",
        {},
        ["samples", "dtype"],
        [
            Column("fused, ns", FUSED),
            SHARE_OF_ROOF,
            Column("chain, ns", Value("ns_per_sample", variant="chain")),
        ],
    ),
    "operator": Table(
        "operator",
        {"all_threads": True},
        ["dimensions", "cases", "unknowns", "variant", "gauss_points"],
        [
            Column("unknowns a second", Value("unknowns_per_second")),
            Column("bytes an unknown", Value("bytes_per_unknown")),
        ],
    ),
    "scaling": Table(
        "operator",
        {"variant": "matrix-free", "gauss_points": 4},
        ["dimensions", "cases"],
        [
            Column("one thread, unknowns a second", ONE_THREAD),
            Column("speed-up", Value("unknowns_per_second", all_threads=True), over=ONE_THREAD),
        ],
    ),
    "contraction": Table(
        "contraction",
        {},
        ["work", "dimensions", "size", "cases"],
        [Column("float32, µs", Value("microseconds", variant="fused", precision="float32"))]
        + [
            Column(precision, Value("speedup", variant="fused", precision=precision))
            for precision in ("float64", "float32", "tf32", "bf16")
        ],
    ),
    "step": Table(
        "step",
        {},
        ["variant", "unknowns", "batch"],
        [Column("ms a step", Value("ms_per_step")), Column("MB", Value("megabytes"))],
    ),
    "train": Table(
        "train",
        {"steps": (260, 360, 500, 700)},
        ["steps"],
        [Column("seconds", Value("seconds")), Column("mean error", Value("mean_error"))],
    ),
    "infer": Table(
        "infer",
        {},
        ["variant", "cases"],
        [Column("µs a case", Value("us_per_case")), Column("mean error", Value("mean_error"))],
    ),
}

FIGURE = {"run": "spline", "knots": "nonuniform", "dtype": "float64"}
# Label, colour, line style and rows.
CURVES: Sequence[tuple[str, str, str, Filter]] = [
    ("fused", "#0072b2", "-", {"variant": "fused", "all_threads": True}),
    ("fused, one thread", "#0072b2", ":", {"variant": "fused", "threads": 1, "device": "cpu"}),
    ("SciPy, one thread", "#555555", ":", {"variant": "scipy"}),
    ("stepwise", "#d55e00", "-", {"variant": "stepwise"}),
    ("stepwise, indices given", "#d55e00", "--", {"variant": "stepwise+indices"}),
    ("Kronecker", "#009e73", "-", {"variant": "kronecker"}),
    ("Kronecker, indices given", "#009e73", "--", {"variant": "kronecker+indices"}),
]


def select(rows: Sequence[Row], where: Filter) -> list[Row]:
    allowed = {key: value if isinstance(value, tuple) else (value,) for key, value in where.items()}
    return [row for row in rows if all(row.get(key) in allowed[key] for key in allowed)]


def kind_of(row: Row) -> str:
    return "cpu" if row["device"] == "cpu" else "gpu"


def scipy_rows(samples: int) -> Iterator[Row]:
    """NdBSpline on the default spline of iganet-bench: bicubic, with 64 x 64 coefficients."""
    degree, size = 3, 64
    numpy = import_module("numpy")
    random = numpy.random.default_rng(0)
    elements = size - degree
    points = random.random((samples, 2))
    for knots, jitter in (("uniform", 0.0), ("nonuniform", 0.9)):
        inner = numpy.arange(1, elements) + jitter * (random.random((2, elements - 1)) - 0.5)
        axes = [numpy.r_[[0] * (degree + 1), axis / elements, [1] * (degree + 1)] for axis in inner]
        spline = import_module("scipy.interpolate").NdBSpline(
            tuple(axes), random.random((size, size)), degree
        )
        calls = max(1, 20_000 // samples)
        warm = timeit.repeat(partial(spline, points), number=calls, repeat=6)[1:]
        low, median, high = statistics.quantiles(warm, method="inclusive")
        yield {
            "variant": "scipy",
            "knots": knots,
            "dtype": "float64",
            "samples": samples,
            "ns_per_sample": 1e9 * median / (calls * samples),
            "threads": 1,
            "spread": (high - low) / median,
            "device": "cpu",
            "scipy": import_module("scipy").__version__,
        }


def measured_rows(name: str, options: argparse.Namespace) -> Iterator[Row]:
    run = RUNS[name]
    command = [str(options.bin.resolve() / "iganet-bench"), *run.arguments.split(), "--json"]
    command += ["--device", options.device]
    counts = [count for count in run.samples if count <= options.max_samples]
    capped = name in ("formula", "operator") and math.isfinite(options.max_samples)
    for samples in counts if run.samples else [int(options.max_samples) if capped else 0]:
        call = [*command, "--samples", str(samples)] if samples else command
        print(" ".join(call), file=sys.stderr)
        printed = subprocess.run(
            call, stdout=subprocess.PIPE, text=True, check=True, cwd=ROOT
        ).stdout
        rows = [json.loads(line) for line in printed.splitlines()]
        yield from rows
        if name == "spline" and samples <= 10**6 and select(rows, {"device": "cpu"}):
            yield from scipy_rows(samples)


def measure(options: argparse.Namespace) -> None:
    if unknown := [name for name in options.runs if name not in RUNS]:
        raise ValueError(f"unknown run {unknown[0]}; there are {', '.join(RUNS)}")
    if not (options.bin / "iganet-bench").exists():
        raise ValueError(f"{options.bin} has no iganet-bench; run scripts/run iganet-bench --help")
    if options.output.exists():
        raise ValueError(f"{options.output} exists; delete it, or choose another --output")
    # Line by line, so that a job that runs out of time keeps what it has measured.
    with options.output.open("x", encoding="utf-8", buffering=1) as output:
        for name in options.runs or RUNS:
            for row in measured_rows(name, options):
                print(json.dumps({"run": name, **row}), file=output)


def load(files: Sequence[Path]) -> list[Row]:
    """A run in a later file replaces the same run on the same kind of device."""
    runs: dict[tuple[str, str], list[Row]] = {}
    for file in files:
        in_file: dict[tuple[str, str], list[Row]] = {}
        for line in file.read_text(encoding="utf-8").splitlines():
            row = json.loads(line)
            if "run" not in row:
                raise ValueError(f"{file} was not written by the command measure")
            in_file.setdefault((kind_of(row), row["run"]), []).append(row)
        runs |= in_file
    rows = []
    for (kind, _), run in runs.items():
        most = max(row["threads"] for row in run)
        rows += [{**row, "kind": kind, "all_threads": row["threads"] == most} for row in run]
    return rows


def number(value: float) -> str:
    """Three digits, or two with an exponent."""
    if value == 0 or 5e-3 <= abs(value) < 1e5:
        return f"{float(f'{value:.3g}'):g}"
    mantissa, exponent = f"{value:.1e}".split("e")
    return f"{mantissa.removesuffix('.0')}e{int(exponent)}"


def cell(column: Column, rows: Sequence[Row], line: Filter) -> str:
    value = column.value.among(rows, line)
    divisor = column.over.among(rows, line) if column.over else 1.0
    if value is None or not divisor:
        return ""
    return f"{value / divisor:.0%}" if column.percent else number(value / divisor)


def markdown(table: Table, rows: Sequence[Row]) -> str:
    """Empty if there is nothing to show."""
    rows = select(rows, {"run": table.run, **table.where})
    lines = []
    for values in dict.fromkeys(tuple(row[key] for key in table.by) for row in rows):
        line = dict(zip(table.by, values, strict=True))
        labels = [number(v) if isinstance(v, int) and v >= 1e5 else str(v) for v in values]
        lines.append(labels + [cell(column, rows, line) for column in table.columns])
    if not lines:
        return ""
    header = [key.replace("_", " ") for key in table.by] + [c.title for c in table.columns]
    return "".join(f"| {' | '.join(line)} |\n" for line in [header, ["---"] * len(header), *lines])


def with_tables(page: str, rows: Sequence[Row]) -> str:
    def replace(block: re.Match[str]) -> str:
        name, _, kind = block["name"].rpartition("-")
        if name not in TABLES or kind not in ("cpu", "gpu"):
            known = ", ".join(TABLES)
            raise ValueError(f"unknown table {block['name']}; add -cpu or -gpu to one of {known}")
        if not block["end"]:
            raise ValueError(f"the table {block['name']} has no <!-- end -->")
        text = markdown(TABLES[name], select(rows, {"kind": kind}))
        print(f"{block['name']}: {'written' if text else 'kept, for lack of rows'}")
        return f"<!-- table {block['name']} -->\n\n{text}\n<!-- end -->" if text else block[0]

    marked = r"<!-- table (?P<name>\S+) -->(?:(?!<!-- (?:table|end) ).)*(?P<end><!-- end -->)?"
    return re.sub(marked, replace, page, flags=re.DOTALL)


def draw(rows: Sequence[Row], path: Path) -> None:
    """Time against samples, with a panel for each kind of device."""
    # Text as text keeps the file small, and a fixed salt keeps its identifiers the same.
    import_module("matplotlib").rcParams.update(
        {"svg.fonttype": "none", "svg.hashsalt": "iganet", "font.size": 9}
    )
    kinds = sorted({row["kind"] for row in rows})
    figure = import_module("matplotlib.figure").Figure(
        figsize=(2 + 3.6 * len(kinds), 3.4), layout="constrained"
    )
    panels = figure.subplots(1, len(kinds), sharey=True, squeeze=False)[0]
    legend = {}
    for panel, kind in zip(panels, kinds, strict=True):
        for label, colour, style, where in CURVES:
            curve = select(rows, {"kind": kind, **where})
            if points := sorted((row["samples"], row["ns_per_sample"]) for row in curve):
                (legend[label],) = panel.loglog(
                    *zip(*points, strict=True), color=colour, linestyle=style, marker="."
                )
        fused = select(rows, {"kind": kind, "variant": "fused", "all_threads": True})
        panel.set(title=fused[0]["hardware"], xlabel="samples")
        for axis in (panel.xaxis, panel.yaxis):
            axis.set_major_formatter(lambda value, _: number(value))
        panel.minorticks_off()
        panel.grid(color="#e5e5e5")
    panels[0].set_ylabel("ns a sample")
    figure.legend(legend.values(), legend.keys(), loc="outside right center", frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def report(options: argparse.Namespace) -> None:
    rows = load(options.files)
    if not rows:
        raise ValueError("the files hold no measurement")
    before = options.page.read_text(encoding="utf-8")
    page = with_tables(before, rows)
    print(f"{options.page}: {'unchanged' if page == before else 'rewritten'}")
    options.page.write_text(page, encoding="utf-8")
    if shown := select(rows, FIGURE):
        figure = options.figure or options.page.with_suffix(".svg")
        draw(shown, figure)
        print(f"{figure}: written")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(required=True)
    command = commands.add_parser("measure", help="run benchmarks, and write a JSON object a line")
    command.set_defaults(work=measure)
    command.add_argument("runs", nargs="*", help=f"by default all: {', '.join(RUNS)}")
    command.add_argument("--output", type=Path, required=True)
    command.add_argument("--device", default="auto", help="as for iganet-bench; by default auto")
    command.add_argument(
        "--bin", type=Path, default=ROOT / "build/bin", help="the folder of iganet-bench; build/bin"
    )
    command.add_argument(
        "--max-samples", type=float, default=math.inf, help="for spline, formula and operator"
    )
    command = commands.add_parser("report", help="turn such files into tables and a figure")
    command.set_defaults(work=report)
    command.add_argument("files", type=Path, nargs="+")
    command.add_argument(
        "--page", type=Path, default=ROOT / "docs/performance.md", help="docs/performance.md"
    )
    command.add_argument("--figure", type=Path, help="by default an SVG file beside the page")
    options = parser.parse_args()
    try:
        options.work(options)
    except (ImportError, OSError, ValueError, subprocess.CalledProcessError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
