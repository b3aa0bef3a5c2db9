"""A scan's predicted mask, what it measures, and whether to doubt it."""

import filecmp
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from math import nan
from os import PathLike
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy import ndimage

from prostaflow.engine.files import replacing
from prostaflow.engine.set_aside import SET_ASIDE, set_aside
from prostaflow.engine.sources import source_files
from prostaflow.errors import UserError
from prostaflow.imaging.appearance import colour_key
from prostaflow.imaging.formats.names import NIFTI_SUFFIXES, SLICER_SUFFIX
from prostaflow.imaging.formats.nifti import write_nifti
from prostaflow.imaging.previews import preview
from prostaflow.imaging.tasks import Task, region_title
from prostaflow.imaging.volume import Volume, bounding_box
from prostaflow.predicting.plausibility import implausibilities
from prostaflow.report.sheets import Tile, write_sheet
from prostaflow.scoring.metrics import dsc_pct

RESEARCH_ONLY = "For research, not for diagnosis."
# Any other region is thin or small, as the PZ is.
_DOUBTFUL_PCT, _OTHERS_DOUBTFUL_PCT = {"gland": 10, "cg": 10}, 30
_PICTURE_PX = 256


@dataclass(frozen=True)
class Segmentation:
    """For research, not for diagnosis."""

    sources: list[Path]
    """The scan, and then any other files that were given."""
    series: str | None
    image: Volume
    labels: np.ndarray
    """On the scan's grid, as [slice, row, column]: 1 = gland; or 1 = PZ and 2 = CG; or a model's own regions."""
    task: Task
    folds: dict[Task, list[np.ndarray]]
    """For each network's task, each fold's own mask; none where there is one fold."""
    channels: dict[str, np.ndarray] = field(default_factory=dict)
    """The further ones, on the scan's grid."""

    @cached_property
    def volumes_ml(self) -> dict[str, float]:
        voxel_ml = float(np.prod(self.image.spacing_mm)) / 1000
        regions = self.task.regions
        return {region.name: int(np.count_nonzero(region.within(self.labels))) * voxel_ml for region in regions}

    @property
    def pz_ratio(self) -> float:
        """PZ's share of the gland's volume."""
        return self.volumes_ml["pz"] / (self.volumes_ml["gland"] or nan) if self.task.zones else nan

    @cached_property
    def disagreement_pct(self) -> dict[str, float]:
        """100 minus the mean DSC between two folds' masks."""
        found = {}
        for task, masks in self.folds.items():
            if not masks:
                continue
            box = bounding_box(*masks)
            for region in task.regions:
                pairs = combinations((region.within(mask[box]) for mask in masks), 2)
                found[region.name] = fmean(100 - dsc_pct(a, b) if a.any() or b.any() else 0 for a, b in pairs)
        return found

    @cached_property
    def doubts(self) -> list[str]:
        if not self.labels.any():
            return ["no region was found" if self.task.own_regions else "no gland was found"]
        doubts = [
            f"the folds disagree on the {region_title(region)} by {pct:.0f}%"
            for region, pct in self.disagreement_pct.items()
            if pct > _DOUBTFUL_PCT.get(region, _OTHERS_DOUBTFUL_PCT)
        ]
        for name, channel in self.channels.items():
            if np.isnan(channel[ndimage.binary_dilation(self.labels)]).any():
                doubts.append(f"the mask reaches the edge of the {name} image")
        if not self.task.own_regions and any(
            side.start == 0 or side.stop == n
            for side, n in zip(bounding_box(self.labels), self.labels.shape, strict=True)
        ):
            doubts.append("the gland reaches the scan's edge")
        slice_mm, *pixel_mm = self.image.in_lps_order().spacing_mm
        if max(pixel_mm) > max(2, 2 * slice_mm):
            doubts.append("the scan is not axial")
        if self.task.own_regions:  # nothing is known of their size or shape
            return doubts
        return doubts + implausibilities(self.image.holding(self.labels), self.volumes_ml)

    def describe(self) -> str:
        volumes = [f"{region_title(name)} {ml:.1f} ml" for name, ml in self.volumes_ml.items()]
        if self.task.zones and self.labels.any():
            volumes.append(f"PZ ratio {self.pz_ratio:.2f}")
        return ", ".join(volumes)

    def save(self, path: str | PathLike[str]) -> None:
        """The mask as .nii.gz, .nii, .seg.nrrd or .dcm (a SEG), or a .png picture. Another file there is set aside."""
        path = Path(path)
        if not path.name.endswith((*NIFTI_SUFFIXES, SLICER_SUFFIX, ".png", ".dcm")):
            raise UserError(f"{path}: the name must end in .nii.gz, .nii, .seg.nrrd, .png or .dcm.")
        if path.exists() and any(path.samefile(file) for source in self.sources for file in source_files(str(source))):
            raise UserError(f"{path} is among the inputs. Choose another name.")
        segments = self.task.segments
        with replacing(path) as draft:
            if path.suffix == ".png":
                heading = [self.describe(), f"{colour_key(segments)} {RESEARCH_ONLY}"]
                title = f"Doubtful: {'; '.join(self.doubts)}" if self.doubts else "From apex to base"
                write_sheet(
                    heading, [Tile(title, preview(self.image, self.labels, _PICTURE_PX), bool(self.doubts))], draft
                )
            elif path.suffix == ".dcm":
                from prostaflow.predicting.dicom_seg import write_seg  # highdicom is slow to import

                write_seg(self.sources[0], self.series, self.labels, segments, draft)
            elif path.name.endswith(SLICER_SUFFIX):
                from prostaflow.imaging.formats.slicer import write_slicer

                write_slicer(self.image.holding(self.labels), segments, draft)
            else:
                write_nifti(self.image.holding(self.labels), draft)
            if path.exists() and not filecmp.cmp(path, draft, shallow=False):
                set_aside([path], path.parent, path.parent / SET_ASIDE, "it would have been replaced")
