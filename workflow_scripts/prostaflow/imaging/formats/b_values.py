"""Choosing one b-value of a diffusion series. Most scanners keep it in a private tag."""

import re

from pydicom.multival import MultiValue

from prostaflow.errors import UserError
from prostaflow.imaging.formats.dicom_frames import Frame

# Group, creator and element: Siemens, Philips, GE.
_PRIVATE = ((0x19, "SIEMENS MR HEADER", 0x0C), (0x2001, "Philips Imaging DD 001", 0x03), (0x43, "GEMS_PARM_01", 0x39))
_GE_OFFSET = 10**9


def with_b_value(frames: list[Frame], wanted: float | None) -> list[Frame]:
    values = list(map(_b_value, frames))
    held = sorted({value for value in values if value is not None})
    listed = ", ".join(f"{value:g}" for value in held)
    if wanted is None and len(held) > 1:
        raise UserError(
            f"the series holds the b-values {listed}. Choose one under the cohort's `channels`, as in "
            f"{{NAME: {{b_value: {held[-1]:g}}}}}, or with --with NAME.b_value={held[-1]:g}."
        )
    if wanted is not None and wanted not in held:
        raise UserError(f"it has no b-value {wanted:g}. " + (f"Choose from {listed}." if held else "It gives none."))
    return [frame for frame, value in zip(frames, values, strict=True) if wanted in (None, value)]


def _b_value(frame: Frame) -> float | None:
    if (standard := frame.tag("DiffusionBValue")) is not None:
        return float(standard)
    for group, creator, element in _PRIVATE:
        try:
            value = frame.file.dataset.get_private_item(group, element, creator).value
            first = value.split(b"\\")[0] if isinstance(value, bytes) else value
            return float(first[0] if isinstance(first, MultiValue) else first) % _GE_OFFSET
        except (KeyError, TypeError, ValueError):
            continue
    in_name = re.search(r"_b(\d+)", str(frame.tag("SequenceName")))
    return float(in_name[1]) if in_name else None
