"""What cmake --install gives, and iganet as a part of another project."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from conftest import BUILD, ROOT

CACHE = dict(re.findall(r"^(\w+):\w+=(.*)", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE))
CMAKE = CACHE["CMAKE_COMMAND"]
BARE = {"PATH": "/usr/bin:/bin", "OMP_NUM_THREADS": "1"}
SMALL = ["space.elements=4", "model.width=32", "training.steps=150", "training.max_time=null"]

if "-fsanitize" in CACHE["CMAKE_CXX_FLAGS"]:
    pytest.skip("a plain program cannot load a library with sanitizers", allow_module_level=True)


def call(*command, env=BARE, cwd=None):
    words = list(map(str, command))
    done = subprocess.run(words, env=env, cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """It has been moved since it was installed."""
    folder = tmp_path_factory.mktemp("installed")
    call(CMAKE, "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "a prefix")


def test_the_programs_and_the_module_run_from_the_prefix(prefix, tmp_path):
    config = prefix / "share/iganet/configs/poisson.json"
    changes = [f"--set={change}" for change in SMALL]
    call(prefix / "bin/iganet-train", "--config", config, *changes, cwd=tmp_path)
    table = call(prefix / "bin/iganet-infer", "runs/poisson", "--quiet", cwd=tmp_path).stdout
    row = dict(zip(*map(str.split, table.splitlines()), strict=True))
    assert float(row["error_estimate"]) < 0.04
    assert "properties" in json.loads((prefix / "share/iganet/iganet.schema.json").read_text())

    for file in prefix.rglob("*"):
        if file.suffix in (".cmake", ".so") or file.parent.name == "bin":
            assert f"{BUILD}/lib".encode() not in file.read_bytes(), file
    if "IGANET_PYTHON_DIR" in CACHE:
        modules = prefix / CACHE["IGANET_PYTHON_DIR"]
        assert (modules / "iganet/py.typed").exists()
        script = (
            "import iganet; print(iganet.Model('runs/poisson').predict()['quantities/heat'][0])"
        )
        done = call(sys.executable, "-c", script, env=BARE | {"PYTHONPATH": modules}, cwd=tmp_path)
        assert float(done.stdout) == pytest.approx(float(row["heat"]), rel=1e-5)


def test_another_project_finds_the_library(prefix, tmp_path):
    """With the system's compiler if there is one, which may be older than ours."""
    cmake = shutil.which("cmake", path=BARE["PATH"]) or CMAKE
    compiler = shutil.which("c++", path=BARE["PATH"]) or CACHE["CMAKE_CXX_COMPILER"]
    options = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_CXX_COMPILER={compiler}"]
    options += [
        "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Wpedantic -Werror",
        "-G",
        CACHE["CMAKE_GENERATOR"],
    ]
    options += [f"-DCMAKE_MAKE_PROGRAM={CACHE['CMAKE_MAKE_PROGRAM']}"]
    call(cmake, "-S", prefix / "share/iganet/example", "-B", tmp_path, *options)
    call(cmake, "--build", tmp_path)
    config = prefix / "share/iganet/configs/poisson.json"
    done = call(tmp_path / "example", config, tmp_path / "run", *SMALL)
    assert done.stderr == ""
    assert done.stdout.startswith("trained for")
    heat = re.search(r"quantities/heat +network (.*) solver (.*)", done.stdout)
    predicted, solved = ([float(word) for word in part.split()] for part in heat.groups())
    assert predicted == pytest.approx(solved, rel=0.02)
    assert solved[0] > 1.2 * solved[1]  # A wider hole cools the hot spot.


def test_the_library_exports_only_its_header(prefix):
    library = next(prefix.glob("lib*/**/libiganet.so"))
    symbols = call(CACHE["CMAKE_NM"], "--dynamic", "--defined-only", "--demangle", library).stdout
    assert "iganet::v1::train(" in symbols
    for line in symbols.splitlines():
        assert re.search(r"^\w+ \w (\w+ (name )?for )?iganet::v1::(?!Service|Inside)", line), line


def test_a_parent_project_gets_the_library_and_nothing_else(tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(f"""
cmake_minimum_required(VERSION 3.25)
project(parent LANGUAGES CXX)
enable_testing()
add_custom_target(programs)
include(FetchContent)
FetchContent_Declare(iganet SOURCE_DIR "{ROOT}")
FetchContent_MakeAvailable(iganet)
add_executable(example "{ROOT}/packaging/example/example.cpp")
target_link_libraries(example PRIVATE iganet::iganet)
""")
    folder = tmp_path / "build"
    kept = ["CMAKE_PREFIX_PATH", "CMAKE_C_COMPILER", "CMAKE_CXX_COMPILER", "CMAKE_CUDA_COMPILER"]
    kept += ["CMAKE_CUDA_HOST_COMPILER", "CUDA_TOOLKIT_ROOT_DIR", "TORCH_CUDA_ARCH_LIST"]
    options = [f"-D{name}={CACHE[name]}" for name in kept if name in CACHE]
    options += ["-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", "-G", CACHE["CMAKE_GENERATOR"]]
    options += [f"-DCMAKE_MAKE_PROGRAM={CACHE['CMAKE_MAKE_PROGRAM']}"]
    call(CMAKE, "-S", tmp_path, "-B", folder, *options, env=os.environ)

    entries = json.loads((folder / "compile_commands.json").read_text())
    own = next(entry["command"] for entry in entries if entry["file"].endswith("example.cpp"))
    flags = {word for word in own.split() if word.startswith("-")}
    assert flags <= {f"-I{ROOT}/include", "-o", "-c", "-std=gnu++17"}
    ours = [entry for entry in entries if not entry["file"].endswith("example.cpp")]
    assert all("-O3" in entry["command"] for entry in ours)
    assert not [entry for entry in ours if re.search("iganet.(tests|python)", entry["command"])]
    assert "\nCMAKE_BUILD_TYPE:STRING=\n" in (folder / "CMakeCache.txt").read_text()
    call(CMAKE, "--install", folder, "--prefix", tmp_path / "prefix")
    assert not (tmp_path / "prefix").exists()


def test_the_conda_recipe_has_the_releases_of_the_project():
    recipe = (ROOT / "packaging/conda/recipe.yaml").read_text()
    assert f"\n  version: {CACHE['CMAKE_PROJECT_VERSION']}\n" in recipe
    pins = re.findall(r"- ([\w-]+) ([\d.]+)\.\*", recipe)
    assert len(pins) > 5
    environment = (ROOT / "environment.yml").read_text()
    assert [pin for pin in pins if f"- {pin[0]}={pin[1]}\n" not in environment] == []
