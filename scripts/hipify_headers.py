"""Make the headers that a ROCm build of PyTorch has beyond a CPU build's, with PyTorch's hipify.

Usage: hipify_headers.py PREFIX FOLDER, where PREFIX is a conda environment that holds PyTorch.
"""

import importlib
import shutil
import sys
import tempfile
from pathlib import Path

# hipify picks its rules by a file's place in PyTorch's source tree.
SOURCE_FOLDERS = {"c10": "c10", "ATen": "aten/src/ATen"}


def main() -> None:
    prefix, output = (Path(argument).resolve() for argument in sys.argv[1:])
    # On its own, since the rest of PyTorch would need its libraries.
    sys.path.append(str(next(prefix.glob("lib/python*/site-packages/torch/utils"))))
    hipify = importlib.import_module("hipify.hipify_python").hipify
    with tempfile.TemporaryDirectory() as tree:
        for installed, source in SOURCE_FOLDERS.items():
            shutil.copytree(prefix / "include" / installed / "cuda", Path(tree, source, "cuda"))
        hipify(tree, output_directory=tree, hip_clang_launch=True, show_progress=False)
        for installed, source in SOURCE_FOLDERS.items():
            shutil.copytree(Path(tree, source, "hip"), output / installed / "hip")


if __name__ == "__main__":
    main()
