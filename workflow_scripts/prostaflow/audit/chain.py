"""From any result back to the raw files, by the receipts alone."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from prostaflow.store.records import Record, Records
from prostaflow.study.receipts import Entry, Receipt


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

    def maker(self, path: str) -> Link | None:
        """None for a raw file."""
        return self._makers.get(path)

    def sources(self, link: Link) -> Iterator[str]:
        """Every file that `link` depends on, however indirectly."""
        seen, waiting = set(), list(link.entry.inputs.values())
        while waiting:
            if (path := waiting.pop()) not in seen:
                seen.add(path)
                yield path
                if maker := self.maker(path):
                    waiting += maker.entry.inputs.values()


def describe_hardware(record: Record) -> str:
    facts = record.facts
    device = facts["cpu"] if facts.get("device", "cpu") == "cpu" else facts["device"]
    return ", ".join(filter(None, [device, facts.get("precision"), f"threads: {facts['threads']}"]))
