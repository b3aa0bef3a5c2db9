"""Data sets with a fixed layout, as the rows that a case table for them would have."""

import re
from pathlib import Path

from prostaflow.errors import UserError
from prostaflow.study.case_table import Row

LAYOUT_LABELS = {"promise12": {"gland": [1]}, "phantoms": {"pz": [1], "cg": [2]}}


def promise12_rows(folder: Path) -> list[Row]:
    # Masks count too, so that a case whose image is missing is reported and not dropped.
    names = (re.fullmatch(r"(Case\d+)(_segmentation)?\.mhd", path.name) for path in folder.glob("*.mhd"))
    cases = sorted({name[1] for name in names if name})
    if not cases:
        raise UserError(f"{folder} holds no CaseNN.mhd. Give the folder that PROMISE12's archive unpacks to.")
    return [
        Row(str(folder), {"case": case, "image": f"{case}.mhd", "mask": f"{case}_segmentation.mhd"}) for case in cases
    ]


def i2cvb_rows(folder: Path) -> list[Row]:
    """The Siemens patients, unless `folder` is itself a scanner's folder."""
    patients = [
        path for pattern in ("Patient *", "Siemens/Patient *") for path in folder.glob(pattern) if path.is_dir()
    ]
    if not patients:
        raise UserError(f"{folder} holds no `Siemens/Patient N` folders. Give the folder that I2CVB unpacks to.")
    # Its PZ and CG need not fill the gland, so PZ is taken as the gland minus CG.
    columns = {"image": "T2W", "gland": "GT/prostate", "cg": "GT/cg"}
    return [
        Row(
            str(folder),
            {"case": path.name} | {name: f"{path.relative_to(folder)}/{sub}" for name, sub in columns.items()},
        )
        for path in sorted(patients)
    ]


def phantom_rows(scanner: str, patients: int) -> list[Row]:
    image, mask = ("{}", "{}_zones.nrrd") if scanner == "a" else ("{}.mhd", "{}_zones.mhd")
    cases = (f"{scanner}{number:02}" for number in range(patients))
    return [
        Row("the phantoms", {"case": case, "image": image.format(case), "mask": mask.format(case)}) for case in cases
    ]


LAYOUT_ROWS = {"promise12": promise12_rows, "i2cvb": i2cvb_rows}
