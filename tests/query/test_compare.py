"""iganet-infer --compare, with a closed form as the reference."""

import csv

import numpy as np
import pytest
from PIL import Image

ROD = {
    "parameters": {"L": [1, 2], "q": [1, 3]},
    "geometry": {"box": [[0, "L"]]},
    "space": {"degree": 2, "elements": 4},
    "pde": {"type": "poisson", "source": "q"},
    "boundary": [{"sides": "all", "dirichlet": 0}],
    "quantities": {"middle": {"value": "u", "at": ["L/2"]}, "area": {"integral": "u"}},
}


@pytest.fixture
def run(train):
    return train(ROD, "--steps", 20)[0]


def test_differences_are_printed_written_and_plotted(run, iganet, answer, tmp_path):
    # q L^2 / 8 and q L^3 / 12; the second row is off by 0.01, and the third has a gap.
    table = tmp_path / "measured.csv"
    table.write_text("\ufeffq;L;middle;area\r\n3;1;0,375;0,25\r\n1,5;2;0,76;1\r\n2;1,5;;0,5625\r\n")
    found = answer("infer", run, "--compare", table)
    np.testing.assert_allclose(found["difference/middle"], [0, -0.01, np.nan], atol=1e-6)
    np.testing.assert_allclose(found["difference/area"], 0, atol=1e-6)
    np.testing.assert_array_equal(found["reference/area"], [0.25, 1, 0.5625])

    outputs = ["--output", tmp_path / "a.csv", "--output", tmp_path / "a.png"]
    printed = iganet("infer", run, "--compare", table, *outputs).stdout
    totals = next(line.split() for line in printed.splitlines() if line.split()[:1] == ["middle"])
    assert totals[1:4] == ["2", "-5.00e-03", "7.07e-03"]
    assert totals[5:7] == ["-1.00e-02", "2"]
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))
    assert float(rows[1]["middle_difference"]) == pytest.approx(-0.01, abs=1e-6)
    assert (0, 115, 179) in {
        colour for _, colour in Image.open(tmp_path / "a.png").convert("RGB").getcolors(1 << 20)
    }


def test_the_solvers_own_table_is_within_the_models_errors(run, iganet, tmp_path):
    table = tmp_path / "solved.csv"
    iganet("solve", "--config", tmp_path / "run.json", "--sample", 30, "--output", table)
    printed = iganet("infer", run, "--compare", table).stdout
    assert "beyond" not in printed
    assert printed.split()[-1] == "30"


@pytest.mark.parametrize(
    "text, cause",
    [
        ("L,q\n1,2\n", "nothing to compare"),
        ("L,q,midle\n1,2,3\n", 'did you mean "middle"'),
        ("L,q,area\n1,,3\n", "the cell is empty"),
        ("L,q,area\n1,2,much\n", "not a number"),
    ],
)
def test_a_faulty_table_is_refused(run, iganet, tmp_path, text, cause):
    (tmp_path / "table.csv").write_text(text)
    message = iganet("infer", run, "--compare", tmp_path / "table.csv", status=2).stderr
    assert "table.csv" in message and cause in message
