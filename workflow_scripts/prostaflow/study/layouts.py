"""Data sets with a fixed layout, as the rows that a case table for them would have."""

import csv
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from prostaflow.errors import UserError
from prostaflow.imaging.formats.names import is_data_of_pair, is_volume_file, stem
from prostaflow.study.case_table import Row
from prostaflow.study.dataset_json import read_dataset_json


@dataclass(frozen=True)
class Listing:
    rows: list[Row]
    labels: dict[str, list[Any]] = field(default_factory=dict)
    """Unless the cohort declares its own."""
    channel: int | None = None
    """Of a 4D image. A layout is given the cohort's, and may choose a file by it instead."""
    other_labels: dict[str, int] = field(default_factory=dict)
    """Those that the data set names as a lesion, a planning volume or another organ."""
    volumes: dict[str, int] = field(default_factory=dict)
    """Of its 4D images, by the channel's name."""


def promise12(folder: Path, channel: int | None) -> Listing:
    # Masks count too, here and below, so that a case whose image is missing is reported and not dropped.
    names = (re.fullmatch(r"(Case\d+)(_segmentation)?\.mhd", path.name) for path in folder.glob("*.mhd"))
    cases = sorted({name[1] for name in names if name})
    cells = [{"case": case, "image": f"{case}.mhd", "mask": f"{case}_segmentation.mhd"} for case in cases]
    return Listing(_rows(folder, cells, "CaseNN.mhd"))


def i2cvb(folder: Path, channel: int | None) -> Listing:
    """The Siemens patients, unless `folder` is itself a scanner's folder."""
    patients = [
        path for pattern in ("Patient *", "Siemens/Patient *") for path in folder.glob(pattern) if path.is_dir()
    ]
    # Its PZ and CG need not fill the gland, so PZ is taken as the gland minus CG.
    columns = {"image": "T2W", "gland": "GT/prostate", "cg": "GT/cg"}
    cells = [
        {"case": path.name} | {name: f"{path.relative_to(folder)}/{sub}" for name, sub in columns.items()}
        for path in sorted(patients)
    ]
    return Listing(_rows(folder, cells, "`Siemens/Patient N` folders"))


def decathlon(folder: Path, channel: int | None) -> Listing:
    """Its images are 4D."""
    described = read_dataset_json(folder)
    names = sorted({path.name for part in ("imagesTr", "labelsTr") for path in _volumes(folder / part)})
    cells = [{"case": stem(Path(name)), "image": f"imagesTr/{name}", "mask": f"labelsTr/{name}"} for name in names]
    channel = described.t2 if channel is None else channel
    rows = _rows(folder, cells, "volumes in imagesTr")
    return Listing(rows, described.labels, channel, described.other_labels, described.numbers_by_name)


def nnunet(folder: Path, channel: int | None) -> Listing:
    """A file for each channel."""
    described = read_dataset_json(folder)
    if (channel := described.t2 if channel is None else channel) is None:
        raise UserError(f"{folder}/dataset.json does not name exactly one T2 channel. Set the cohort's `channel`.")
    endings = {
        stem(path) if part == "labelsTr" else stem(path).rpartition("_")[0]: path.name.removeprefix(stem(path))
        for part in ("imagesTr", "labelsTr")
        for path in _volumes(folder / part)
    }
    cells = [
        {name: f"imagesTr/{case}_{number:04}{ending}" for name, number in described.numbers_by_name.items()}
        | {"case": case, "image": f"imagesTr/{case}_{channel:04}{ending}", "mask": f"labelsTr/{case}{ending}"}
        for case, ending in sorted(endings.items())
    ]
    return Listing(_rows(folder, cells, "volumes in imagesTr"), described.labels, None, described.other_labels)


def prostate158(folder: Path, channel: int | None) -> Listing:
    """Its zones are numbered the other way round. The column `part` says which table lists a case."""
    cells = []
    for table in filter(Path.is_file, (folder / f"{part}.csv" for part in ("train", "valid", "test"))):
        for row in csv.DictReader(table.read_text("utf-8-sig", "replace").splitlines()):
            if not (image := row.get("t2")):
                raise UserError(f"{table} has a row with no `t2`. Use Prostate158's own table.")
            mask = row.get("t2_anatomy_reader1") or ""
            channels = {name: row.get(name) or "" for name in ("adc", "dwi")}
            cells.append({"case": Path(image).parent.name, "image": image, "mask": mask, "part": table.stem} | channels)
    return Listing(_rows(folder, cells, "train.csv"), {"cg": [1], "pz": [2]})


def nci_isbi(folder: Path, channel: int | None) -> Listing:
    """A DICOM folder and an NRRD file named after each patient, at any depth."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for path in sorted(folder.rglob("Prostate*")):
        patient = re.fullmatch(r"(Prostate(?:3T|Dx)-\d\d-\d{4})(.*\.nrrd)?", path.name)
        if patient and path.is_dir() != bool(patient[2]):
            column, relative = "mask" if patient[2] else "image", path.relative_to(folder).as_posix()
            other = found[patient[1]].setdefault(column, relative)
            if not f"{relative}/".startswith(f"{other}/"):
                raise UserError(f"{folder} holds both {other} and {relative}. Move one of them away.")
    cells = [{"case": case, "image": "", "mask": ""} | files for case, files in found.items()]
    return Listing(_rows(folder, cells, "Prostate3T-NN-NNNN or ProstateDx-NN-NNNN"), {"pz": [1], "cg": [2]})


def phantom_rows(scanner: str, patients: int) -> list[Row]:
    image, mask = ("{}", "{}_zones.nrrd") if scanner == "a" else ("{}.mhd", "{}_zones.mhd")
    cells = {"case": "{}", "image": image, "mask": mask, "adc": "{}_adc.nrrd", "reader2": "{}_reader2.nrrd"}
    cases = (f"{scanner}{number:02}" for number in range(patients))
    return [Row("the phantoms", {column: cell.format(case) for column, cell in cells.items()}) for case in cases]


def _rows(folder: Path, cells: list[dict[str, str]], expected: str) -> list[Row]:
    if not cells:
        raise UserError(f"{folder} holds no {expected}. Give the folder that the data set unpacks to.")
    return [Row(str(folder), each) for each in cells]


def _volumes(folder: Path) -> Iterable[Path]:
    # The Decathlon's archive holds a hidden companion of each file.
    return (path for path in folder.glob("[!.]*") if is_volume_file(path) and not is_data_of_pair(path))


LAYOUTS: dict[str, Callable[[Path, int | None], Listing]] = {
    "promise12": promise12,
    "i2cvb": i2cvb,
    "decathlon": decathlon,
    "nnunet": nnunet,
    "prostate158": prostate158,
    "nci-isbi": nci_isbi,
}
