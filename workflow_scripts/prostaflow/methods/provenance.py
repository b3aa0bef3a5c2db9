"""Which scans a saved network has learned from, as far as a store can tell."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from prostaflow.engine.files import digest_file
from prostaflow.engine.receipts import Receipt
from prostaflow.engine.records import Record
from prostaflow.engine.store import Store
from prostaflow.steps import convert, prepare, train

# From the weights' file up to the folder in which the study ran: results/NAME/runs/MODEL/SETUP/foldK/model.
_UP_TO_RESULTS, _UP_TO_WORKING = 5, 7


@dataclass
class LearnedScans:
    found: list[str] = field(default_factory=list)
    """Their fingerprints' files in the store."""
    is_complete: bool = True


@cache
def learned_scans(weights: str, store: str) -> LearnedScans:
    """It asks this study's store, and that of the study which the file still lies among."""
    makers: dict[tuple[str, str], list[tuple[Store, Record]]] = defaultdict(list)
    for each in map(Store, dict.fromkeys([Path(store), *_its_own_store(Path(weights).absolute())])):
        for record in each.records.every():
            for digest in record.outputs.values():
                makers[record.request["step"], digest].append((each, record))
    learned, waiting, seen = LearnedScans(), [(train.STEP.name, digest_file(weights))], set()
    while waiting:
        if (wanted := waiting.pop()) in seen:
            continue
        seen.add(wanted)
        learned.is_complete &= bool(makers[wanted])
        for its_store, record in makers[wanted][:1]:
            inputs = record.request["inputs"]
            if wanted[0] == train.STEP.name:
                waiting += [(prepare.STEP.name, inputs[role]) for role in inputs if role.startswith("inputs/")]
                waiting += [(train.STEP.name, inputs[role]) for role in inputs if role == "first weights"]
            elif wanted[0] == prepare.STEP.name:
                waiting.append((convert.STEP.name, inputs["image"]))
            elif its_store.objects.holds(fingerprint := record.outputs["fingerprint.npy"]):
                learned.found.append(str(its_store.objects.path(fingerprint)))
            else:
                learned.is_complete = False
    learned.found.sort()
    return learned


def _its_own_store(weights: Path) -> list[Path]:
    if len(weights.parents) <= _UP_TO_WORKING:
        return []
    receipt = Receipt.read(weights.parents[_UP_TO_RESULTS] / "receipts/split.json")
    return [weights.parents[_UP_TO_WORKING] / receipt.store] if receipt else []
