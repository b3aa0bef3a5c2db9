"""The DICOM files below a path, and names for them that give away no patient."""

import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pydicom
from pydicom import Dataset
from pydicom.uid import ExplicitVRLittleEndian, ImplicitVRLittleEndian, MRImageStorage

from prostaflow.engine.sources import source_files
from prostaflow.errors import UserError
from prostaflow.imaging.formats.archives import zipped_files
from prostaflow.imaging.formats.dicom_frames import DicomFile
from prostaflow.imaging.formats.names import is_zip

StoredFile = Path | zipfile.Path
_IDENTIFYING_TAGS = ("PatientName", "PatientID", "PatientBirthDate", "OtherPatientIDs", "AccessionNumber")
_NO_PREAMBLE = re.compile(rb"[\x02\x08]\x00[\x00-\x16]\x00(UL|CS|UI|OB|DA|.\x00)", re.DOTALL)


@contextmanager
def without_value_warnings() -> Iterator[None]:
    """pydicom's warnings quote a tag's value, which may be a name. A tag is parsed when it is first used."""
    settings = pydicom.config.settings
    before, settings.reading_validation_mode = settings.reading_validation_mode, pydicom.config.IGNORE
    try:
        yield
    finally:
        settings.reading_validation_mode = before


def stored_files(source: Path) -> list[StoredFile]:
    return [*(zipped_files(source) if is_zip(source) else map(Path, source_files(str(source))))]


def is_dicom(path: StoredFile) -> bool:
    with path.open("rb") as file:
        start = file.read(132)
    return start[128:] == b"DICM" or bool(_NO_PREAMBLE.match(start))


def read_header(path: StoredFile) -> Dataset | None:
    """None for a file that is not DICOM. The pixels are read when they are first used."""
    if not is_dicom(path):
        return None
    dataset = pydicom.dcmread(path if isinstance(path, Path) else path.open("rb"), defer_size="4 KB", force=True)
    if "TransferSyntaxUID" not in dataset.file_meta:
        is_implicit, _ = dataset.original_encoding
        dataset.file_meta.TransferSyntaxUID = ImplicitVRLittleEndian if is_implicit else ExplicitVRLittleEndian
    return dataset


def dicom_files(source: Path) -> list[DicomFile]:
    """A damaged one is refused: skipping it could lose the first or last slice unnoticed."""
    datasets, damaged = {}, []
    for path in stored_files(source):
        try:
            dataset = read_header(path)
        except Exception:  # pydicom raises errors of many kinds, and their text may hold the file's name
            damaged.append((path, "is not a readable DICOM file"))
            continue
        if dataset is None:
            if path.suffix.lower() in (".dcm", ".ima") and not path.name.startswith("."):
                damaged.append((path, "is not a readable DICOM file"))
        elif "Rows" in dataset or not _should_have_pixels(dataset):
            datasets[path] = dataset
        else:
            damaged.append((path, "is cut short"))
    secrets = identifiers(datasets.values())
    for path, problem in damaged:
        name = without(secrets, path.name) if datasets or path == source else "a file in it"
        raise UserError(f"{name} {problem}. Export the series again.")
    return [DicomFile(dataset, without(secrets, path.name)) for path, dataset in datasets.items()]


def identifiers(datasets: Iterable[Dataset]) -> list[str]:
    """Each word of the patients' names, ids and birth dates, the longest first."""
    values = {str(dataset.get(keyword) or "") for dataset in datasets for keyword in _IDENTIFYING_TAGS}
    return sorted({word for value in values for word in re.findall(r"[^\W_]{2,}", value)}, key=len, reverse=True)


def without(secrets: list[str], text: str) -> str:
    for word in secrets:
        # A short word is hidden only where it stands alone, or little of any name would be left.
        pattern = re.escape(word) if len(word) > 4 else rf"(?<![^\W_]){re.escape(word)}(?![^\W_])"
        text = re.sub(pattern, "***", text, flags=re.IGNORECASE)
    return text


def _should_have_pixels(dataset: Dataset) -> bool:
    kind = dataset.file_meta.get("MediaStorageSOPClassUID") or dataset.get("SOPClassUID") or MRImageStorage
    return "Image Storage" in kind.name
