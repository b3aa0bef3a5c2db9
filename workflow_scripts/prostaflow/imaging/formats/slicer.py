"""3D Slicer's segmentations: NRRD with named segments, in layers where they overlap."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from prostaflow.imaging.appearance import colour, full_name
from prostaflow.imaging.formats.itk_formats import read_itk, write_itk
from prostaflow.imaging.mask_contents import MaskContents, label_map
from prostaflow.imaging.reading import checked
from prostaflow.imaging.tasks import Region
from prostaflow.imaging.volume import Volume


@dataclass(frozen=True)
class _Segment:
    name: str
    layer: int
    value: int


def read_nrrd_mask(path: Path, needs_place: bool) -> MaskContents:
    """A segment's number is its label value, unless an earlier segment has that. A plain NRRD is a label map."""
    first_layer = checked(read_itk(path, 0, needs_place))
    segments = _segments(path)
    if not segments:
        return label_map(checked(read_itk(path, None, needs_place)))
    layers = {0: label_map(first_layer)}
    for layer in {segment.layer for segment in segments} - {0}:
        layers[layer] = label_map(read_itk(path, layer, needs_place))
    known = {(segment.layer, segment.value) for segment in segments}
    segments += [
        _Segment("", layer, value)
        for layer, each in layers.items()
        for value in each.numbers
        if (layer, value) not in known
    ]
    numbered: dict[int, _Segment] = {}
    for segment in sorted(segments, key=lambda segment: segment.layer):
        numbered[max(numbered) + 1 if segment.value in numbered else segment.value] = segment

    def draw(numbers: Sequence[int], scan: Volume) -> Volume:
        region = np.zeros(first_layer.voxels.shape, bool)
        for segment in (numbered[number] for number in numbers):
            region |= layers[segment.layer].draw([segment.value], scan).voxels
        return first_layer.holding(region)

    drawn = [number for number, segment in numbered.items() if segment.value in layers[segment.layer].numbers]
    names = {number: segment.name for number, segment in numbered.items()}
    return MaskContents(drawn, draw, first_layer, names, may_be_part=True)


def _segments(path: Path) -> list[_Segment]:
    reader = sitk.ImageFileReader()
    reader.SetFileName(str(path))
    reader.ReadImageInformation()
    notes = {key: reader.GetMetaData(key) for key in reader.GetMetaDataKeys()}
    segments: list[_Segment] = []
    while f"{(prefix := f'Segment{len(segments)}_')}Name" in notes:
        # Before Slicer 4.11, each segment had a layer of its own.
        layer, value = notes.get(f"{prefix}Layer", len(segments)), notes.get(f"{prefix}LabelValue", 1)
        segments.append(_Segment(notes[f"{prefix}Name"], int(layer), int(value)))
    return segments


def write_slicer(mask: Volume, regions: Sequence[Region], path: Path) -> None:
    notes = {
        "Segmentation_MasterRepresentation": "Binary labelmap",
        "Segmentation_ContainedRepresentationNames": "Binary labelmap|",
        "Segmentation_ReferenceImageExtentOffset": "0 0 0",
    }
    for index, region in enumerate(regions):
        fields = {
            "ID": region.name,
            "Name": full_name(region),
            "Color": " ".join(f"{part / 255:.3f}" for part in colour(region.label)),
            "Layer": "0",
            "LabelValue": str(region.label or 1),
            "Extent": " ".join(f"0 {length - 1}" for length in mask.voxels.shape[::-1]),
        }
        notes |= {f"Segment{index}_{name}": value for name, value in fields.items()}
    write_itk(mask, path, notes, compress=True)
