"""DICOM of the kinds that hospitals export, written by highdicom or by hand and not by the product."""

import highdicom
import numpy as np
import pydicom
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.uid import ExplicitVRLittleEndian, RTStructureSetStorage, generate_uid

PATIENT = {"PatientName": "Quillfeather^Zebedee", "PatientID": "HX7731905", "PatientBirthDate": "19470312"}
_STUDY = {"PatientSex": "M", "StudyDate": "20200101", "StudyTime": "120000", "StudyID": "1", "AccessionNumber": "A55"}
_EQUIPMENT = {
    "manufacturer": "m",
    "manufacturer_model_name": "m",
    "software_versions": "1",
    "device_serial_number": "1",
}


def edit(path, to=None, **tags):
    dataset = pydicom.dcmread(path)
    dataset.update(tags)
    dataset.save_as(to or path)


def edit_all(folder, **tags):
    for path in folder.iterdir():
        edit(path, **tags)


def read_all(folder):
    datasets = [pydicom.dcmread(path) for path in sorted(folder.iterdir())]
    for dataset in datasets:
        for keyword, value in (PATIENT | _STUDY).items():
            if keyword not in dataset:
                setattr(dataset, keyword, value)
    return datasets


def item(**tags):
    dataset = Dataset()
    dataset.update(tags)
    return dataset


def write_enhanced(folder, path, order, slopes=None):
    """One multi-frame file with the slices of `folder` in `order`."""
    slices = [read_all(folder)[index] for index in order]
    first = read_all(folder)[0]
    first.SOPClassUID = first.file_meta.MediaStorageSOPClassUID = pydicom.uid.EnhancedMRImageStorage
    first.SharedFunctionalGroupsSequence = [
        item(
            PlaneOrientationSequence=[item(ImageOrientationPatient=first.ImageOrientationPatient)],
            PixelMeasuresSequence=[item(PixelSpacing=first.PixelSpacing, SliceThickness=1)],
        )
    ]
    first.PerFrameFunctionalGroupsSequence = [
        item(
            PlanePositionSequence=[item(ImagePositionPatient=each.ImagePositionPatient)],
            PixelValueTransformationSequence=[item(RescaleSlope=slope, RescaleIntercept=0)],
        )
        for each, slope in zip(slices, slopes or [1] * len(slices), strict=True)
    ]
    first.NumberOfFrames, first.PixelData = len(slices), b"".join(each.PixelData for each in slices)
    del first.ImagePositionPatient, first.ImageOrientationPatient, first.PixelSpacing
    first.save_as(path)


def write_seg(folder, path, segments, kind="BINARY"):
    """`segments` has booleans by name. Empty frames are omitted."""
    descriptions = [
        highdicom.seg.SegmentDescription(number, name, codes.SCT.Organ, codes.SCT.Prostate, "MANUAL")
        for number, name in enumerate(segments, 1)
    ]
    pixels = np.stack(list(segments.values()), axis=-1).astype(np.float32 if kind == "FRACTIONAL" else np.uint8)
    highdicom.seg.Segmentation(
        read_all(folder), pixels, kind, descriptions, generate_uid(), 99, generate_uid(), 1, **_EQUIPMENT
    ).save_as(path)


def write_rtstruct(scan, path, structures, series_uid="1.2"):
    """`structures` has by name a list of contours, each a list of (slice, row, column) on the grid of `scan`."""

    def contour(points):
        positions = np.array([(*point, 1) for point in points]) @ scan.affine[:3].T
        return item(ContourGeometricType="CLOSED_PLANAR", ContourData=[f"{mm:.3f}" for mm in positions.ravel()])

    study = item(RTReferencedSeriesSequence=[item(SeriesInstanceUID=series_uid)])
    dataset = item(
        SOPClassUID=RTStructureSetStorage,
        SOPInstanceUID=generate_uid(),
        Modality="RTSTRUCT",
        ReferencedFrameOfReferenceSequence=[item(RTReferencedStudySequence=[study])],
        StructureSetROISequence=[item(ROINumber=n, ROIName=name) for n, name in enumerate(structures, 1)],
        ROIContourSequence=[
            item(ReferencedROINumber=n, ContourSequence=list(map(contour, contours)))
            for n, contours in enumerate(structures.values(), 1)
        ],
    )
    dataset.file_meta = pydicom.dataset.FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    dataset.save_as(path, enforce_file_format=True)


def rectangle(index, top, left, bottom, right):
    """The outline of the voxels [index, top:bottom, left:right]."""
    corners = ((top, left), (top, right), (bottom, right), (bottom, left))
    return [(index, row - 0.5, column - 0.5) for row, column in corners]
