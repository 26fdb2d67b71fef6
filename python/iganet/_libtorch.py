"""Importing this refuses a process that already has another release of LibTorch than ours."""

import sys
from pathlib import Path

_ours = Path(__file__).with_name("libtorch_version").read_text(encoding="utf-8").strip()
_loaded = str(getattr(sys.modules.get("torch"), "__version__", _ours))
if _loaded.split(".")[:2] != _ours.split(".")[:2]:
    raise ImportError(
        f"iganet was built with LibTorch {_ours}, and this process has PyTorch {_loaded}; "
        "build iganet against that PyTorch, or use the two in separate processes"
    )
