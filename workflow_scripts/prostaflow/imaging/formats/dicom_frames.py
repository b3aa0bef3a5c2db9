"""The planes in a DICOM file. An enhanced image or a SEG holds many, each with tags of its own."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from pydicom import Dataset
from pydicom.pixels.utils import pixel_array
from pydicom.tag import Tag

from prostaflow.errors import UserError
from prostaflow.imaging.formats import jpeg
from prostaflow.imaging.volume import require_one_volume

_GEOMETRY_TAGS = ("ImagePositionPatient", "ImageOrientationPatient", "PixelSpacing")
_tag_named = cache(Tag)  # pydicom first tries each keyword as a number, which takes longer than the look-up


@dataclass(frozen=True)
class DicomFile:
    dataset: Dataset
    name: str
    """Safe to print: exports often put the patient's name in a file's."""

    @property
    def frame_count(self) -> int:
        return int(self.dataset.get("NumberOfFrames") or 1)

    def frames(self) -> list["Frame"]:
        dataset = self.dataset
        require_one_volume((dataset.Columns, dataset.Rows, self.frame_count))
        if len(dataset.get("PerFrameFunctionalGroupsSequence") or [dataset]) != self.frame_count:
            raise UserError(f"{self.name} does not say where each of its frames lies. Export the original series.")
        return [Frame(self, index) for index in range(self.frame_count)]

    @cached_property
    def planes(self) -> np.ndarray:
        try:
            pixels = pixel_array(
                self.dataset, decoding_plugin=jpeg.plugin_for(self.dataset.file_meta.TransferSyntaxUID)
            )
            return pixels.reshape(self.frame_count, self.dataset.Rows, self.dataset.Columns)
        except (RuntimeError, ValueError, AttributeError) as error:
            syntax = self.dataset.file_meta.TransferSyntaxUID.name
            raise UserError(
                f"the pixels of {self.name} ({syntax}) are damaged or cannot be decoded. "
                "Export the series again, uncompressed."
            ) from error


@dataclass(frozen=True)
class Frame:
    file: DicomFile
    index: int

    def __str__(self) -> str:
        return f"frame {self.index + 1} of {self.file.name}" if self.file.frame_count > 1 else self.file.name

    def tag(self, keyword: str) -> Any:
        """The frame's own value, or else the one that all of the file's frames share."""
        tag = _tag_named(keyword)
        return next((place[tag].value for place in self._places if tag in place), None)

    @cached_property
    def _places(self) -> list[Dataset]:
        dataset = self.file.dataset
        groups = [
            *dataset.get("PerFrameFunctionalGroupsSequence", [])[self.index : self.index + 1],
            *dataset.get("SharedFunctionalGroupsSequence", []),
        ]
        # Private groups may repeat a standard tag with another meaning.
        macros = (macro for group in groups for macro in group if macro.VR == "SQ" and not macro.is_private)
        return [*(macro.value[0] for macro in macros if macro.value), dataset]

    def require_geometry(self) -> None:
        for keyword in _GEOMETRY_TAGS:
            if not self.tag(keyword):
                raise UserError(f"{self} has no {keyword}, so it cannot be placed. Export the original series.")

    @cached_property
    def position_mm(self) -> np.ndarray:
        return np.array(self.tag("ImagePositionPatient"), dtype=float)

    @cached_property
    def steps_mm(self) -> np.ndarray:
        """The steps to the next row and to the next column."""
        cosines = np.array(self.tag("ImageOrientationPatient"), dtype=float).reshape(2, 3)[::-1]
        spacing_mm = np.array(self.tag("PixelSpacing"), dtype=float)[:, None]
        return np.asarray(cosines / np.linalg.norm(cosines, axis=1, keepdims=True) * spacing_mm)

    @property
    def normal(self) -> np.ndarray:
        normal = np.cross(self.steps_mm[1], self.steps_mm[0])
        return np.asarray(normal / np.linalg.norm(normal))

    @property
    def pixels(self) -> np.ndarray:
        stored: np.ndarray = self.file.planes[self.index]
        slope, intercept = float(self.tag("RescaleSlope") or 1), float(self.tag("RescaleIntercept") or 0)
        return stored if (slope, intercept) == (1, 0) else (stored * slope + intercept).astype(np.float32)
