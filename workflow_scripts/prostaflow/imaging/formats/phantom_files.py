"""Writing phantoms as DICOM, so that the demo goes through the real readers."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from pydicom import Dataset
from pydicom.dataset import FileMetaDataset
from pydicom.uid import ExplicitVRLittleEndian, MRImageStorage, generate_uid

from prostaflow.imaging.volume import Volume


def write_dicom(volume: Volume, folder: Path) -> None:
    """An MR series of 16-bit voxels, a file a slice. UIDs follow from the content, so the bytes repeat."""
    folder.mkdir(parents=True, exist_ok=True)
    content = hashlib.sha256(volume.voxels.tobytes() + volume.affine.tobytes()).hexdigest()
    for index, pixels in enumerate(volume.voxels):
        dataset = Dataset()
        dataset.file_meta = FileMetaDataset()
        dataset.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
        dataset.SOPClassUID = MRImageStorage
        dataset.SOPInstanceUID = generate_uid(entropy_srcs=[content, str(index)])
        for keyword in ("StudyInstanceUID", "SeriesInstanceUID", "FrameOfReferenceUID"):
            setattr(dataset, keyword, generate_uid(entropy_srcs=[content, keyword]))
        dataset.Modality, dataset.PatientID, dataset.SeriesDescription = "MR", "synthetic", "t2 synthetic phantom"
        dataset.SeriesNumber, dataset.InstanceNumber = 1, index + 1
        dataset.ImagePositionPatient = _decimals((volume.affine @ [index, 0, 0, 1])[:3])
        dataset.ImageOrientationPatient = _decimals(np.concatenate([volume.direction[:, 2], volume.direction[:, 1]]))
        dataset.PixelSpacing = _decimals(volume.spacing_mm[1:])
        dataset.SliceThickness = _decimals(volume.spacing_mm)[0]
        dataset.set_pixel_data(np.ascontiguousarray(pixels), "MONOCHROME2", 16, generate_instance_uid=False)
        dataset.save_as(folder / f"{index + 1:04}.dcm", enforce_file_format=True)


def _decimals(values: Iterable[float]) -> list[str]:
    return [f"{value:.7f}" for value in values]
