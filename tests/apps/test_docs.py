"""The README and the tutorial are followed as a reader would, and the manual hangs together."""

import math
import os
import re
import subprocess

import pytest

# Stands in for scripts/run, whose build is done, and cuts training short.
RUN = """#!/usr/bin/env bash
words=()
while [ $# -gt 0 ]; do
  case $1 in
    --max-time | --steps) shift ;;
    iganet-train) words+=("$1" --steps 80) ;;
    *) words+=("$1") ;;
  esac
  shift
done
PATH=$IGANET_BUILD_DIR/bin:$PATH PYTHONPATH=$IGANET_BUILD_DIR/python exec "${words[@]}"
"""
SAVED_FILE = r"as `(?P<name>[\w.]+)`:\n\n```\w+\n(?P<content>(?s:.*?))```"
COMMAND = r"^    (?:\$ )?(?P<command>(?:scripts/|iganet-|sbatch |python).*)"


def follow(page, root, build, folder):
    """Saves the page's files and runs its commands; returns what each printed."""
    (folder / "scripts").mkdir()
    (folder / "scripts" / "run").write_text(RUN)
    (folder / "scripts" / "run").chmod(0o755)
    (folder / "configs").symlink_to(root / "configs")
    environment = os.environ | {
        "IGANET_BUILD_DIR": str(build),
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    }
    printed = {}
    for step in re.finditer(f"{SAVED_FILE}|{COMMAND}", (root / page).read_text(), re.MULTILINE):
        if step["name"]:
            (folder / step["name"]).write_text(step["content"])
        elif step["command"] != "scripts/test":  # which is what runs this
            done = subprocess.run(
                ["bash", "-c", step["command"]],
                cwd=folder,
                env=environment,
                capture_output=True,
                text=True,
                check=False,
            )
            assert done.returncode == 0, f"{step['command']}\n{done.stderr}"
            printed[step["command"]] = done.stdout
    return printed


def first_case(text):
    header, row = next(
        pair
        for pair in zip(text.splitlines(), text.splitlines()[1:])
        if "error_estimate" in pair[0]
    )
    return dict(zip(header.split(), map(float, row.split()), strict=True))


def case_of(printed, option):
    return first_case(next(text for command, text in printed.items() if option in command))


def test_the_readme(root, build, tmp_path):
    printed = follow("README.md", root, build, tmp_path)
    shown = (root / "README.md").read_text().split("--tolerance 1e-8")[1]
    assert case_of(printed, "--tolerance")["heat"] == pytest.approx(first_case(shown)["heat"])
    assert (tmp_path / "runs" / "plate" / "report.html").exists()


def test_the_page_on_sketches(root, build, tmp_path):
    found = case_of(follow("docs/sketches.md", root, build, tmp_path), "--mesh-error")
    # A cantilever under the load on the bore, with shear, whose end turns on beyond the load.
    load, stiffness = 2 * math.pi * 5, 210000 * 30**3 / 12
    sag = load * (90**3 / 3 + 15 * 90**2 / 2) / stiffness + 1.2 * 2.6 * load * 90 / (210000 * 30)
    assert found["sag"] == pytest.approx(-sag, rel=0.03)


def test_the_tutorial(root, build, tmp_path):
    printed = follow("docs/tutorial.md", root, build, tmp_path)
    found = case_of(printed, "--fit")
    assert [found["cx"], found["cy"], found["power"]] == pytest.approx([0.024, 0.014, 9], rel=2e-3)
    design = next(text for command, text in printed.items() if "--minimize" in command)
    assert float(re.search(r"hottest +<= 42 +\S+ +(\S+)", design)[1]) == pytest.approx(42, rel=1e-6)
    assert (tmp_path / "best.png").exists()


def anchors_of(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def test_links_lead_somewhere_and_the_readme_lists_every_page(root):
    pages = sorted((root / "docs").glob("*.md"))
    for page in [root / "README.md", *pages]:
        for name, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name}: {name}"
            assert not anchor or anchor in anchors_of(target), f"{page.name}: {name}#{anchor}"
    readme = (root / "README.md").read_text()
    assert [page.name for page in pages if f"docs/{page.name}" not in readme] == []


def test_the_gallery_has_every_config(root):
    gallery = (root / "docs" / "gallery.md").read_text()
    assert [c.name for c in (root / "configs").glob("*.json") if f"/{c.name}" not in gallery] == []


@pytest.mark.parametrize("program", ["train", "infer", "solve", "export"])
def test_every_option_is_in_the_reference(iganet, root, program):
    reference = (root / "docs" / "commands.md").read_text()
    options = set(re.findall(r"--[a-z][a-z-]+", iganet(program, "--help").stdout))
    assert options - set(re.findall(r"--[a-z][a-z-]+", reference)) == set()
