"""Run clang-tidy on the files of a compilation database, parsing LibTorch's headers only once.

Parsing them is three quarters of the time that a file takes. The precompiled header holds none of
the project's own headers, so each of those is still read and checked as text.
"""

import argparse
import json
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TORCH_HEADER = ROOT / "src" / "iganet" / "backend" / "tensor.h"
OTHER_HEADERS = ["<filesystem>", "<fmt/format.h>", "<spdlog/spdlog.h>"]
# One precompiled header serves only one level of optimisation.
OPTIONS = ["-O3", "-fno-caret-diagnostics"]


def read_commands(build: Path) -> dict[Path, list[str]]:
    """The compiler and its options for each C++ file of the project."""
    commands = {}
    for entry in json.loads((build / "compile_commands.json").read_text(encoding="utf-8")):
        file, words = Path(entry["file"]).resolve(), shlex.split(entry["command"])
        if file.suffix == ".cpp" and not file.is_relative_to(build):
            commands[file] = words[: words.index("-o")]
    return commands


def links_torch(command: list[str]) -> bool:
    return any(word.endswith("torch/csrc/api/include") for word in command)


def precompile(clang: Path, command: list[str], build: Path) -> Path:
    headers = re.findall(
        r"^#include (<.*>)", TORCH_HEADER.read_text(encoding="utf-8"), re.MULTILINE
    )
    source, binary = build / "libraries.h", build / "libraries.pch"
    source.write_text("".join(f"#include {name}\n" for name in headers + OTHER_HEADERS))
    # The standard library must be the one that clang-tidy takes: that of the command's compiler.
    sysroot = subprocess.check_output([command[0], "-print-sysroot"], text=True).strip()
    driver = [str(clang), "--driver-mode=g++", "--no-default-config", f"--sysroot={sysroot}"]
    driver += ["-ccc-install-dir", str(Path(command[0]).parent)]
    task = ["-fpch-instantiate-templates", "-x", "c++-header", str(source), "-o", str(binary)]
    subprocess.run([*driver, *command[1:], *task], check=True)
    return binary


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder with compile_commands.json")
    parser.add_argument("files", type=Path, nargs="*", help="by default, all")
    parser.add_argument("--tools", type=Path, required=True, help="the folder with clang-tidy")
    parser.add_argument("--headers", required=True, help="what the compiler searches by itself")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()

    build = arguments.build.resolve()
    options = [*OPTIONS, f"-isystem{arguments.headers}"]
    commands = read_commands(build)
    files = [file.resolve() for file in arguments.files] or list(commands)
    if unknown := [str(file) for file in files if file not in commands]:
        parser.error(f"the build does not compile {', '.join(unknown)}")
    with_torch = [file for file in files if links_torch(commands[file])]
    shared = []
    if with_torch:
        # The library's own options are the shortest; programs and tests only add to them.
        command = min((commands[file] for file in with_torch), key=len)
        binary = precompile(arguments.tools / "clang", command + options, build)
        shared = ["-include-pch", str(binary)]

    def is_clean(file: Path) -> bool:
        extra = options + (shared if file in with_torch else [])
        tidy = [arguments.tools / "clang-tidy", "--quiet", "-p", build, file]
        tidy += [f"--extra-arg={word}" for word in extra]
        return subprocess.run(tidy, check=False).returncode == 0

    with ThreadPoolExecutor(arguments.jobs) as pool:
        faulty = list(pool.map(is_clean, files)).count(False)
    print(f"clang-tidy: {len(files)} files, {faulty} with faults")
    return 1 if faulty or not files else 0


if __name__ == "__main__":
    sys.exit(main())
