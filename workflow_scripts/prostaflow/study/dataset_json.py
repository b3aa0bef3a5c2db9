"""The dataset.json of nnU-Net and of the Decathlon."""

import json
import os
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from prostaflow.errors import UserError
from prostaflow.imaging.contrasts import is_t2, other_contrast
from prostaflow.imaging.formats.names import stem
from prostaflow.imaging.labels import names_something_else, region_named


@dataclass(frozen=True)
class Description:
    labels: dict[str, list[int | str]]
    """Those whose names are a gland's or a zone's."""
    other_labels: dict[str, int]
    channels: dict[int, str]

    @property
    def t2(self) -> int | None:
        found = [number for number, name in self.channels.items() if is_t2(name) or len(self.channels) == 1]
        return found[0] if len(found) == 1 else None

    @property
    def numbers_by_name(self) -> dict[str, int]:
        """The channels, named as a study names them."""
        return {re.sub(r"\W+", "_", name.strip().lower()): number for number, name in self.channels.items()}


def read_dataset_json(folder: Path) -> Description:
    path = folder / "dataset.json"
    labels: dict[str, list[int | str]] = defaultdict(list)
    others = {}
    try:
        described = json.loads(path.read_bytes())
        for pair in described["labels"].items():
            # nnU-Net 2 maps names to numbers, or to lists of them; the Decathlon and nnU-Net 1 map numbers to names.
            given, name = pair if pair[0].isdecimal() else pair[::-1]
            numbers = list(map(int, given if isinstance(given, list) else [given]))
            if region := region_named(name):
                labels[region] += [number for number in numbers if number not in labels[region]]
            elif names_something_else(name):
                others[name] = numbers[0]
        channels = {
            int(key): str(name) for key, name in (described.get("channel_names") or described["modality"]).items()
        }
    except (OSError, ValueError, LookupError, AttributeError, TypeError) as error:
        raise UserError(
            f"{path} is missing, or does not give `labels` and channels. Give the folder that holds imagesTr."
        ) from error
    if "cg" not in labels and set(labels.get("gland", [])) > set(labels.get("pz", [0])):
        labels["cg"] = [number for number in labels["gland"] if number not in [*labels["pz"], *others.values()]]
    return Description(dict(labels), others, channels)


class ChannelNames:
    """Reads each dataset.json once. A case table may name the files of such a data set too."""

    def __init__(self) -> None:
        self._by_folder: dict[str, dict[int, str]] = {}

    def require_t2(self, image: str, channel: int | None) -> None:
        folder = os.path.dirname(image)
        if not folder.endswith(("imagesTr", "imagesTs")):
            return
        if folder not in self._by_folder:
            self._by_folder[folder] = {}
            with suppress(UserError):
                self._by_folder[folder] = read_dataset_json(Path(folder).parent).channels
        if channel is None:
            in_name = re.search(r"_(\d{4})$", stem(Path(image)))
            channel = int(in_name[1]) if in_name else 0
        if other_contrast(name := self._by_folder[folder].get(channel, "")):
            raise UserError(
                f"dataset.json calls channel {channel} of {image} {name!r}, where the T2 was expected. Give the T2. "
                "If you mean this scan, set the cohort's `any_contrast: true`."
            )
