"""Run clang-tidy on the files of a compilation database, those of each folder together.

Most of clang-tidy's time goes into the libraries' headers, so a folder's files are joined into one.
They are copied, not included, as some checks look at the main file alone. Of the headers, only the
libraries' are precompiled for this, so the project's own are still read and checked as text.

Since one file could then rely on what another includes, clang also parses each by itself.
"""

import argparse
import json
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TORCH_HEADER = ROOT / "src" / "iganet" / "backend" / "tensor.h"
OTHER_HEADERS = ["<filesystem>", "<fmt/format.h>", "<spdlog/spdlog.h>"]
# One precompiled header serves only one level of optimisation, and one kind of code.
OPTIONS = ["-O3", "-fPIC", "-fno-caret-diagnostics"]
# It makes readability-duplicate-include forget what it has seen.
BETWEEN_FILES = "#undef IGANET_NEXT_FILE"
# So many files repay precompiling a header that they all include.
MANY_FILES = 6

Command = tuple[str, ...]


@dataclass(frozen=True)
class Recipe:
    """What files must share to be checked as one."""

    target: str
    folder: Path
    command: Command


def links_torch(command: Command) -> bool:
    return any(word.endswith("torch/csrc/api/include") for word in command)


@dataclass
class Unit:
    """The file that clang-tidy is given, and the real place of each line if it is a joined one."""

    path: Path
    recipe: Recipe
    places: list[str]

    def with_real_places(self, findings: str) -> str:
        if not self.places:
            return findings
        pattern = re.escape(str(self.path)) + r":(\d+)"
        return re.sub(pattern, lambda match: self.places[int(match[1]) - 1], findings)


def read_recipes(build: Path) -> dict[Path, Recipe]:
    recipes = {}
    for entry in json.loads((build / "compile_commands.json").read_text(encoding="utf-8")):
        file, words = Path(entry["file"]).resolve(), shlex.split(entry["command"])
        if file.suffix == ".cpp" and not file.is_relative_to(build):
            end = words.index("-o")
            target = words[end + 1].partition(".dir/")[0]
            # Each file of tests has a namespace of its own, so those of all layers go together.
            folder = ROOT / "tests" if file.stem.endswith("_test") else file.parent
            recipes[file] = Recipe(target, folder, tuple(words[:end]))
    return recipes


def join(files: list[Path], recipe: Recipe, path: Path) -> Unit:
    if len(files) == 1:
        return Unit(files[0], recipe, [])
    lines, places = [], []
    for file in files:
        own = [*file.read_text(encoding="utf-8").split("\n"), BETWEEN_FILES]
        lines += own
        places += [f"{file}:{number}" for number in range(1, len(own) + 1)]
    path.write_text("\n".join(lines), encoding="utf-8")
    return Unit(path, recipe, places)


def write_database(units: list[Unit], folder: Path) -> None:
    entries = [
        {
            "directory": str(folder),
            "file": str(unit.path),
            "arguments": [*unit.recipe.command, f"-iquote{unit.recipe.folder}", str(unit.path)],
        }
        for unit in units
    ]
    (folder / "compile_commands.json").write_text(json.dumps(entries), encoding="utf-8")


def clang_command(clang: Path, command: Command) -> list[str]:
    # The standard library must be the one that clang-tidy takes: that of the command's compiler.
    sysroot = subprocess.check_output([command[0], "-print-sysroot"], text=True).strip()
    driver = [str(clang), "--driver-mode=g++", "--no-default-config", f"--sysroot={sysroot}"]
    return [*driver, "-ccc-install-dir", str(Path(command[0]).parent), *command[1:]]


def precompile(clang: list[str], headers: list[str], binary: Path) -> list[str]:
    """Returns the options that use the result."""
    source = binary.with_suffix(".h")
    source.write_text("".join(f"#include {name}\n" for name in headers), encoding="utf-8")
    task = ["-fpch-instantiate-templates", "-x", "c++-header", str(source), "-o", str(binary)]
    subprocess.run([*clang, *task], check=True)
    return ["-include-pch", str(binary)]


def includes_of(file: Path, brackets: str) -> list[str]:
    pattern = f"^#include ({brackets[0]}.*?{brackets[1]})"
    return re.findall(pattern, file.read_text(encoding="utf-8"), re.MULTILINE)


@cache
def project_headers(file: Path) -> frozenset[Path]:
    """Those of the library and the tests that a file includes, directly or not."""
    names = [name.strip('"') for name in includes_of(file, '""')]
    direct = [
        path for name in names for top in ("src", "tests") if (path := ROOT / top / name).is_file()
    ]
    return frozenset(direct).union(*map(project_headers, direct))


def by_largest_common_header(files: list[Path]) -> dict[Path | None, list[Path]]:
    """A precompiled header hides no missing include from a file that includes it anyway."""
    shares: dict[Path | None, list[Path]] = {}
    while True:
        users = Counter(header for file in files for header in project_headers(file))
        common = sorted(header for header in users if users[header] >= MANY_FILES)
        if not common:
            return shares | {None: files} if files else shares
        largest = max(common, key=lambda header: len(project_headers(header)))
        shares[largest] = [file for file in files if largest in project_headers(file)]
        files = [file for file in files if file not in shares[largest]]


class Checker:
    def __init__(self, tools: Path, headers: str, work: Path, recipes: list[Recipe]) -> None:
        self.tools, self.work = tools, work
        self.options = [*OPTIONS, f"-isystem{headers}"]
        self.libraries: list[str] = []
        if with_torch := [recipe.command for recipe in recipes if links_torch(recipe.command)]:
            # The library's own options are the shortest; programs and tests only add to them.
            clang = self.clang(min(with_torch, key=len))
            names = includes_of(TORCH_HEADER, "<>") + OTHER_HEADERS
            self.libraries = precompile(clang, names, work / "libraries.pch")

    def clang(self, command: Command) -> list[str]:
        return clang_command(self.tools / "clang", command) + self.options

    def libraries_for(self, command: Command) -> list[str]:
        return self.libraries if links_torch(command) else []

    def is_clean(self, unit: Unit) -> bool:
        extra = self.options + self.libraries_for(unit.recipe.command)
        tidy = [str(self.tools / "clang-tidy"), "--quiet", "-p", str(self.work), str(unit.path)]
        tidy.append(f"--config-file={ROOT / '.clang-tidy'}")
        tidy += [f"--extra-arg={word}" for word in extra]
        done = subprocess.run(tidy, stdout=subprocess.PIPE, text=True, check=False)
        print(unit.with_real_places(done.stdout), end="", flush=True)
        return done.returncode == 0

    def stand_alone(self, command: Command, header: Path | None, files: list[Path]) -> bool:
        clang, start = [*self.clang(command), "-w"], self.libraries_for(command)
        with tempfile.TemporaryDirectory(dir=self.work) as folder:
            try:
                if header:
                    start = precompile(clang + start, [f'"{header}"'], Path(folder, "common.pch"))
                subprocess.run([*clang, *start, "-fsyntax-only", *files], check=True)
            except subprocess.CalledProcessError:
                return False
        return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder with compile_commands.json")
    parser.add_argument("files", type=Path, nargs="*", help="by default, all")
    parser.add_argument("--tools", type=Path, required=True, help="the folder with clang-tidy")
    parser.add_argument("--headers", required=True, help="what the compiler searches by itself")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()

    work = arguments.build.resolve() / "joined"
    work.mkdir(exist_ok=True)
    recipes = read_recipes(work.parent)
    files = sorted({file.resolve() for file in arguments.files} or recipes)
    if unknown := [str(file) for file in files if file not in recipes]:
        parser.error(f"the build does not compile {', '.join(unknown)}")
    groups = defaultdict(list)
    for file in files:
        groups[recipes[file]].append(file)
    units = [join(group, key, work / f"{i}.cpp") for i, (key, group) in enumerate(groups.items())]
    write_database(units, work)
    followers: dict[Command, list[Path]] = defaultdict(list)
    for recipe, group in groups.items():
        followers[recipe.command] += group[1:]

    checker = Checker(arguments.tools, arguments.headers, work, list(groups))
    with ThreadPoolExecutor(arguments.jobs) as pool:
        # The long ones first, so that no core waits at the end.
        units.sort(key=lambda unit: -len(unit.places))
        checks = [pool.submit(checker.is_clean, unit) for unit in units]
        checks += [
            pool.submit(checker.stand_alone, command, *share)
            for command, group in followers.items()
            for share in by_largest_common_header(group).items()
        ]
        failed = [check.result() for check in checks].count(False)
    print(f"clang-tidy: {len(files)} files in {len(units)} groups, {failed} checks failed")
    return 1 if failed or not files else 0


if __name__ == "__main__":
    sys.exit(main())
