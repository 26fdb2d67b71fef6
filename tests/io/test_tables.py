"""Tables, as other programs write them, through ours."""

import csv
import json

import pytest

PLATE = {
    "parameters": {"L": [1, 2], "q": [1, 3]},
    "geometry": {"box": [[0, "L"], [0, 1]]},
    "space": {"degree": 2, "elements": 2},
    "pde": {"type": "poisson", "source": "q"},
    "boundary": [{"sides": ["u0", "u1"], "dirichlet": 0}],
    "quantities": {"=peak": {"max": "u"}},
}
CASES = [(1.125, 2.5), (2, 1.25)]
POINTS = [(0.25, 0.5), (1.005, 0.75)]


def save_as_a_spreadsheet(path, names, rows, encoding, separator, ending):
    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(file, delimiter=separator, lineterminator=ending)
        writer.writerows([["Versuch für März", "", "", ""], [""] * 4])
        writer.writerow(["", *(f" {name.swapcase()} " for name in reversed(names)), ""])
        for index, row in enumerate(rows):
            writer.writerow([index, *(str(x).replace(".", ",") for x in reversed(row)), ""])


@pytest.fixture
def solve(iganet, tmp_path):
    (tmp_path / "plate.json").write_text(json.dumps(PLATE))
    return lambda *words, **options: iganet(
        "solve", "--config", "plate.json", *words, cwd=tmp_path, **options
    )


@pytest.mark.parametrize(
    "style", [("utf-16", "\t", "\r\n"), ("cp1252", ";", "\r"), ("utf-8-sig", ",", "\n")]
)
def test_cases_and_points_give_the_closed_form(solve, tmp_path, style):
    save_as_a_spreadsheet(tmp_path / "cases.csv", ["L", "q"], CASES, *style)
    save_as_a_spreadsheet(tmp_path / "points.csv", ["x", "y"], POINTS, *style)
    solve("--cases", "cases.csv", "--points", "points.csv", "--output", "out.csv")
    values = [float(row["u"]) for row in csv.DictReader((tmp_path / "out.csv").open())]
    assert values == pytest.approx([q * x * (L - x) / 2 for L, q in CASES for x, _ in POINTS])


def test_our_own_results_serve_as_cases(solve, tmp_path):
    solve("--sample", 3, "--output", "first.csv")
    again = solve("--cases", "first.csv", "--output", "second.csv")
    assert "not read: =peak" in again.stderr
    first, second = (
        [float(row["'=peak"]) for row in csv.DictReader((tmp_path / name).open())]
        for name in ["first.csv", "second.csv"]
    )
    assert second == pytest.approx(first)


def test_a_doubtful_number_is_refused_with_its_place(solve, tmp_path):
    (tmp_path / "cases.csv").write_text("L;q\n1,5;2\n2;1.250\n")
    refusal = solve("--cases", "cases.csv", status=2).stderr
    assert 'cases.csv: line 3, column "q": the point in "1.250" could mark decimals or' in refusal
