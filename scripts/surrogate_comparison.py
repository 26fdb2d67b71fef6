"""Hold iganet-train against POD with a Gaussian process, in the same time and on the same cases.

    surrogate_comparison.py --device cpu bracket:128 annulus:512,2048 bracket:128:space.elements=12

Each family is CONFIG:SNAPSHOTS[,SNAPSHOTS…][:KEY=VALUE…]. For each count, iganet-solve makes that
many snapshots and the process is fitted to them; iganet-train then gets the time that both took.
It prints the rows of a Markdown table. It needs built programs, PyTorch and h5py.
"""

import argparse
import json
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import h5py  # type: ignore[import-untyped]  # it has no annotations
import torch  # type: ignore[import-not-found]  # not in the environment that mypy reads

ROOT = Path(__file__).resolve().parent.parent
MODES = 256
TUNING_CASES = 512
TUNING_STEPS = 25
JITTER = 1e-11


@dataclass
class Cases:
    parameters: torch.Tensor  # [case, parameter that varies]
    fields: list[torch.Tensor]  # each [case, coefficient]

    @staticmethod
    def read(path: Path, device: str) -> "Cases":
        with h5py.File(path, locking=False) as file:
            table = torch.stack([torch.tensor(p[:]) for p in file["parameters"].values()], dim=1)
            fields = [
                torch.cat([torch.tensor(p["coefficients"][:]).flatten(1) for p in f.values()], 1)
                for f in file["spline/fields"].values()
            ]
        return Cases(table[:, table.std(0) > 0].to(device), [field.to(device) for field in fields])

    def errors_of(self, fields: list[torch.Tensor]) -> str:
        """The mean and the worst Euclidean error, each case counted by its worst field."""
        pairs = zip(fields, self.fields, strict=True)
        errors = torch.stack([(a - b).norm(dim=1) / b.norm(dim=1) for a, b in pairs]).amax(0)
        return f"{errors.mean():.1e} | {errors.max():.1e}"


def covariance(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    """The rational quadratic."""
    distances = (a * a).sum(1, keepdim=True) - 2 * a @ b.T + (b * b).sum(1)
    return (1 + distances / 4).pow(-2)


def cholesky(points: torch.Tensor) -> torch.Tensor:
    jitter = torch.diag(points.new_full((len(points),), JITTER))
    return torch.linalg.cholesky(covariance(points, points) + jitter)


def tuned_scales(points: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
    """One for each parameter, by the leave-one-out error."""
    logarithms = points.new_full((points.shape[1],), -0.7, requires_grad=True)
    adam = torch.optim.Adam([logarithms], lr=0.15)
    for _ in range(TUNING_STEPS):
        precision = torch.cholesky_inverse(cholesky(points * logarithms.exp()))
        misses = (precision @ values).norm(dim=1) / precision.diagonal()
        adam.zero_grad()
        misses.mean().log().backward()
        adam.step()
    return logarithms.detach().exp()


def pod_gp(known: Cases, wanted: torch.Tensor) -> list[torch.Tensor]:
    """The fields at the `wanted` parameters. Each is learnt as its size and its shape."""
    both = torch.cat([known.parameters, wanted])
    least, most = known.parameters.aminmax(dim=0)
    both = torch.where((least > 0) & (most > 3 * least), both.abs().log(), both)
    count = len(known.parameters)
    least, most = both[:count].aminmax(dim=0)
    points, asked = ((2 * both - least - most) / (most - least)).split([count, len(wanted)])
    answers = []
    for field in known.fields:
        sizes = field.norm(dim=1, keepdim=True)
        table = torch.cat([sizes.log(), field / sizes], dim=1)
        centre = table.mean(0)
        table -= centre
        basis = torch.svd_lowrank(table, q=min(MODES, *table.shape))[2]
        coordinates = table @ basis
        scales = tuned_scales(points[:TUNING_CASES], coordinates[:TUNING_CASES])
        weights = torch.cholesky_solve(coordinates, cholesky(points * scales))
        rows = covariance(asked * scales, points * scales) @ weights @ basis.T + centre
        answers.append(rows[:, :1].exp() * rows[:, 1:])
    return answers


@dataclass
class Programs:
    folder: Path
    device: str

    def run(self, name: str, *arguments: object) -> float:
        """Returns the seconds of the whole command."""
        command = [self.folder / f"iganet-{name}", *arguments, "--device", self.device, "--quiet"]
        begin = time.perf_counter()
        subprocess.run([str(part) for part in command], check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - begin


def compare(programs: Programs, family: str, unseen: int, scratch: Path) -> None:
    name, counts, *changes = family.split(":")
    config = ["--config", ROOT / "configs" / f"{name}.json", *(f"--set={c}" for c in changes)]
    results = scratch / "results.h5"
    sample = ["--sample", unseen, "--seed", 99, "--output", results]
    programs.run("solve", *config, *sample, "--tolerance", 1e-9)
    truth = Cases.read(results, programs.device)
    pod_gp(truth, truth.parameters)  # PyTorch sets itself up outside the timing.
    for count in counts.split(","):
        seconds = programs.run(
            "solve", *config, "--sample", count, "--tolerance", 1e-7, "--output", results
        )
        snapshots = Cases.read(results, programs.device)
        begin = time.perf_counter()
        theirs = truth.errors_of(pod_gp(snapshots, truth.parameters))
        seconds += time.perf_counter() - begin
        del snapshots
        torch.cuda.empty_cache()

        run = scratch / f"run-{count}"
        taken = programs.run("train", *config, "--max-time", f"{seconds:.2f}", "--output", run)
        programs.run("infer", run, *sample, "--estimates", 0)
        ours = truth.errors_of(Cases.read(results, programs.device).fields)
        has_bounds = "bounds" in json.loads((run / "summary.json").read_text())
        cells = [" ".join([f"`{name}`", *changes]), count, f"{seconds:.1f}", theirs]
        cells += [f"{taken:.1f}", ours, "yes" if has_bounds else "no"]
        print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("families", nargs="+")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--unseen", type=int, default=64, help="the cases that errors are over")
    parser.add_argument("--bin", type=Path, default=ROOT / "build" / "bin")
    options = parser.parse_args()
    print("| family | snapshots | seconds | mean | worst | seconds | mean | worst | bounds |")
    print("| --- " * 9 + "|")
    for family in options.families:
        with tempfile.TemporaryDirectory() as scratch:
            compare(Programs(options.bin, options.device), family, options.unseen, Path(scratch))


if __name__ == "__main__":
    main()
