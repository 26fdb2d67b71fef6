"""Check that each folder of the source includes only the layers above it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SHAPING = ["base", "formula", "spline", "geometry", "sketch", "cad"]
WITHOUT_TORCH = [*SHAPING, "physics", "space", "plot", "kernels"]
SOLVING = ["backend", "mesh", "operator", "check", "linear", "precond", "ode", "solve"]
SERVING = ["config", "io", "results", "query", "study", "exports", "report", "run", "api"]
LAYERS = [*WITHOUT_TORCH, *SOLVING, "model", "train", *SERVING]
INCLUDE = re.compile(r'\s*#\s*include\s*["<](\w+)/(\w+)')


def needed_layer(top: str, second: str) -> str | None:
    """The first layer that may include a header whose path starts with these two names."""
    if top == "iganet":
        return "api" if second == "iganet" else second  # The public header is iganet/iganet.h.
    if top in ("cpu", "gpu"):
        return "kernels"
    return "backend" if top in ("ATen", "c10", "torch") else None


def faults(file: Path, layer: str) -> Iterator[str]:
    if layer not in LAYERS:
        yield f"{file}: {layer} is no known layer"
        return
    allowed = LAYERS[: LAYERS.index(layer) + 1]
    for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), start=1):
        match = INCLUDE.match(line)
        needed = needed_layer(match[1], match[2]) if match else None
        if needed is not None and needed not in allowed:
            yield f"{file}:{number}: {layer} may not use {needed}: {line.strip()}"


def main() -> int:
    sources = ROOT / "src" / "iganet"
    files = [(file, file.relative_to(sources).parts[0]) for file in sources.rglob("*.*")]
    files += [(file, "kernels") for file in (ROOT / "kernels").rglob("*.*")]
    found = [fault for file, layer in sorted(files) for fault in faults(file, layer)]
    print("\n".join(found) or f"layers: {len(files)} files in order")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
