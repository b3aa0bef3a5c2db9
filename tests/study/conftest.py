import pytest

from prostaflow.pipeline.loading import load_study
from support import write_study, write_table


@pytest.fixture
def study_of(tmp_path, monkeypatch):
    """Load a study whose table has `rows`. Its files exist and are empty, as planning opens none."""
    monkeypatch.chdir(tmp_path)

    def load(rows=None, **keys):
        rows = rows or [{"case": f"c{number}"} for number in range(6)]
        rows = [{"image": f"{number}.nii", "mask": f"{number}_mask.nii"} | row for number, row in enumerate(rows)]
        write_table(tmp_path / "ours/cases.csv", rows)
        for number in range(len(rows)):
            (tmp_path / f"ours/{number}.nii").touch()
            (tmp_path / f"ours/{number}_mask.nii").touch()
        return load_study(write_study(tmp_path, **keys))

    return load
