import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("IGANET_BUILD_DIR", ROOT / "build"))


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def build():
    return BUILD


@pytest.fixture(scope="session")
def iganet():
    """iganet("infer", run, "--grid", 9) runs a program and asserts its exit status."""

    def run(program, *arguments, status=0, **options):
        command = [BUILD / "bin" / f"iganet-{program}", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        assert done.returncode == status, done.stderr
        return done

    return run
