# The linters that .ci/run uses.
channels:
  - conda-forge
dependencies:
  - clang-tools=22.1
  - clang=22.1
  - shellcheck=0.11
  - ruff=0.16
  - mypy=2.3
