"""From any result back to the raw files, by the receipts alone."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from prostaflow.engine.paths import WorkPaths
from prostaflow.engine.receipts import Entry, Receipt
from prostaflow.engine.records import Record, Records
from prostaflow.engine.typed import Json


@dataclass(frozen=True, eq=False)
class Link:
    """One unit that ran."""

    receipt: Receipt
    entry: Entry

    def record(self, records: Records) -> Record | None:
        return records.read(self.entry.key, self.entry.generation)


class Chain:
    def __init__(self, receipts: Iterable[Receipt]) -> None:
        self.receipts = {receipt.job: receipt for receipt in receipts}
        self.links = [Link(receipt, entry) for receipt in self.receipts.values() for entry in receipt.entries]
        self._makers = {path: link for link in self.links for path in link.entry.outputs.values()}
        # A generated DICOM series is written as files and read as a folder.
        self._makers |= {str(Path(path).parent): link for path, link in self._makers.items() if path.endswith(".dcm")}

    @classmethod
    def behind(cls, jobs: Iterable[str], paths: WorkPaths) -> Self:
        """Of these jobs and all that they need. One whose receipt is missing or damaged is left out."""
        waiting, receipts = list(jobs), []
        seen = set(waiting)
        for job in waiting:
            if receipt := Receipt.read(Path(paths.receipt(job))):
                receipts.append(receipt)
                waiting += [need for need in receipt.needs if need not in seen]
                seen.update(receipt.needs)
        return cls(receipts)

    def maker(self, path: str) -> Link | None:
        """None for a raw file."""
        return self._makers.get(path)

    def upstream(self, links: Iterable[Link]) -> list[Link]:
        """These and all that they depend on, however indirectly, each once and before those that made its inputs."""
        found = list(links)
        seen = set(found)
        for link in found:
            for maker in map(self.maker, link.entry.inputs.values()):
                if maker and maker not in seen:
                    seen.add(maker)
                    found.append(maker)
        return found


def describe_hardware(hardware: Json) -> str:
    """From a record's `facts`."""
    device = hardware["cpu"] if hardware.get("device", "cpu") == "cpu" else hardware["device"]
    return ", ".join(filter(None, [device, hardware.get("precision"), f"threads: {hardware['threads']}"]))
