"""One mask file, of any format, whose regions are put on a scan's grid as they are asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from prostaflow.engine.sources import NRRD_SUFFIXES
from prostaflow.errors import UserError
from prostaflow.imaging.formats.names import is_volume_file
from prostaflow.imaging.gaps import find_gaps, with_gaps_filled
from prostaflow.imaging.mask_contents import MaskContents, label_map
from prostaflow.imaging.placing import OtherGridError, is_on_lattice, on_grid
from prostaflow.imaging.reading import checked, read_volume_file, refusals_naming
from prostaflow.imaging.volume import NoPlaceError, Volume

_MAX_LISTED = 8


@dataclass(frozen=True)
class Scan:
    """What a mask belongs to."""

    volume: Volume
    path: Path
    series: str | None = None


@dataclass(frozen=True)
class MaskRules:
    """A cohort's `mask_grid`, `mask_gaps` and `ignore_dicom_references`."""

    grid: str = "same"
    gaps: str = "refuse"
    ignores_references: bool = False


AS_IT_IS = MaskRules(gaps="keep")


@dataclass(frozen=True)
class MaskFile:
    path: Path
    contents: MaskContents
    scan: Scan
    rules: MaskRules

    @property
    def numbers(self) -> list[int]:
        return self.contents.numbers

    @property
    def names(self) -> dict[int, str]:
        return self.contents.names

    def among(self, labels: Sequence[int | str]) -> list[int]:
        """Its numbers that `labels` give, by number or by name."""
        return [number for number in self.numbers if number in labels or number in self.named(labels)]

    def named(self, labels: Sequence[int | str]) -> list[int]:
        wanted = {label.casefold() for label in labels if isinstance(label, str)}
        return [number for number, name in self.names.items() if name.strip().casefold() in wanted]

    def region(self, numbers: Sequence[int], is_one_body: bool = False) -> np.ndarray:
        """Their union. One gap may be anatomy, unless a DICOM mask has it in what `is_one_body`."""
        if not numbers and self.contents.may_be_part:
            return np.zeros(self.scan.volume.voxels.shape, bool)
        with refusals_naming(self.path):
            drawn = self.contents.draw(numbers, self.scan.volume)
            if self.rules.gaps == "interpolate":
                drawn = with_gaps_filled(drawn)
            elif self.rules.gaps == "refuse":
                self._refuse_gaps(drawn, numbers, allowed=0 if is_one_body and self.contents.is_dicom else 1)
            return self._placed(drawn)

    def listed(self, numbers: Sequence[int]) -> str:
        shown = []
        for number in numbers[:_MAX_LISTED]:
            if self.names.get(number):
                shown.append(f"{number} {self.names[number]!r}")
            else:
                shown.append(f"{number} ({self.contents.draw([number], self.scan.volume).voxels.sum():,} voxels)")
        more = len(numbers) - _MAX_LISTED
        return ", ".join(shown) + (f" and {more} more" if more > 0 else "")

    def _refuse_gaps(self, drawn: Volume, numbers: Sequence[int], allowed: int) -> None:
        if len(gaps := find_gaps(drawn)) > allowed:
            raise UserError(
                f"{sum(after - before - 1 for _, before, after in gaps)} slices inside {self.listed(numbers)} are "
                "empty, as if they were never drawn. Draw them, or set the cohort's `mask_gaps` to `interpolate`, "
                "or to `keep` if the gaps are real."
            )

    def _placed(self, drawn: Volume) -> np.ndarray:
        # A drawing has no array to trust.
        way = "same" if self.rules.grid == "trust_array" and not self.contents.grid else self.rules.grid
        try:
            return on_grid(drawn, self.scan.volume, way, self.contents.may_be_part)
        except OtherGridError as error:
            is_off_slices = not self.contents.grid and not is_on_lattice(drawn, self.scan.volume)
            why = "its planes lie between its slices, or are tilted, or have other pixels" if is_off_slices else error
            raise UserError(
                f"it is not on the grid of {self.scan.path}: {why}. Check that the two belong together. If they do, "
                "set the cohort's `mask_grid` to `resample`, or to `trust_array` if only the mask's header is wrong."
            ) from error


def read_mask(path: Path, scan: Scan, rules: MaskRules) -> MaskFile:
    return mask_on(scan, path, read_contents(path, needs_place=rules.grid != "trust_array"), rules)


def mask_on(scan: Scan, path: Path, contents: MaskContents, rules: MaskRules) -> MaskFile:
    if contents.drawn_on and not rules.ignores_references and not is_volume_file(scan.path):
        from prostaflow.imaging.formats.dicom_masks import require_drawn_on

        with refusals_naming(path):
            require_drawn_on(contents.drawn_on, scan.path, scan.series, may_be_other_series=rules.grid == "resample")
    return MaskFile(path, contents, scan, rules)


def read_contents(path: Path, needs_place: bool = True) -> MaskContents:
    # Each format's library is slow to import, so only the one that is needed loads.
    with refusals_naming(path):
        if not is_volume_file(path):
            from prostaflow.imaging.formats.dicom_masks import read_dicom_mask

            return read_dicom_mask(path)
        try:
            if path.name.lower().endswith(NRRD_SUFFIXES):
                from prostaflow.imaging.formats.slicer import read_nrrd_mask

                return read_nrrd_mask(path, needs_place)
            return label_map(checked(read_volume_file(path, None, needs_place)))
        except NoPlaceError as error:
            raise UserError(
                f"{error} If its voxels are in the order of its scan's, set the cohort's `mask_grid: trust_array`."
            ) from error
