"""Checkpoints of parts whose patches the program made keep those patches, and so their answers."""

import h5py
import pytest


@pytest.mark.parametrize("name", ["sketch", "stack", "drawing", "mesh"])
def test_a_stored_part_gives_its_stored_answers(answer, root, name):
    folder = root / "tests/formats/parts"
    found = answer("infer", folder / f"{name}_checkpoint.h5", "--sample", 3)
    with h5py.File(folder / f"{name}_results.h5") as stored:
        for key in ("quantities/total", "quantities/area"):
            assert found[key] == pytest.approx(stored[key][()], rel=1e-5)
        # Patches in another order would leave the network far from the solution.
        assert found["error_estimate"] == pytest.approx(
            stored["error_estimate"][()], rel=0.2, abs=1e-6
        )
