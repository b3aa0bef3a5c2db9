"""The records that show or measure one person, and the models that learned from them."""

from dataclasses import dataclass

from prostaflow.disk.lineage import Lineage, Node, outputs_of
from prostaflow.disk.person import Person, checked_scans, split_patients
from prostaflow.learning.models import WEIGHTS
from prostaflow.scoring.columns import case_key
from prostaflow.steps import check, fit, split, train, train_nnunet

TRAININGS = (train.STEP.name, train_nnunet.STEP.name)
# They sum up many people, and all the others' results are made with them.
_LEARNING = (fit.STEP.name, *TRAININGS)


@dataclass(frozen=True)
class Derived:
    records: list[Node]
    """Each after one through which it was found."""
    objects: set[str]
    """Their outputs, but for bytes that another record has too, such as an empty mask."""
    weights: set[str]
    others: set[str]
    """The outputs of all other records."""


def derived_from(person: Person, lineage: Lineage) -> Derived:
    found: dict[Node, None] = {}
    objects: set[str] = set()
    _follow(person.conversions, lineage, found, objects)
    _follow(_splits(lineage, found), lineage, found, objects)
    keys = {key for keys in person.cases.values() for key in keys}
    for node in lineage.of_step("list_problems"):
        if not keys.isdisjoint(map(case_key, node.record.request["problems"])):
            _follow([node], lineage, found, objects)
    others = outputs_of(node for node in lineage.nodes if node not in found)
    return Derived(list(found), objects - others, _weights(objects, lineage), others)


def _follow(start: list[Node], lineage: Lineage, found: dict[Node, None], objects: set[str]) -> None:
    waiting = list(start)
    for node in waiting:
        if node in found:
            continue
        found[node] = None
        for digest in node.outputs.values():
            if digest not in objects and all(origin in found for origin in lineage.origins(digest)):
                objects.add(digest)
                waiting += [reader for reader in lineage.readers[digest] if reader.step not in _LEARNING]


def _splits(lineage: Lineage, found: dict[Node, None]) -> list[Node]:
    """A split reads two tables that are mostly empty, so it is matched to its check by their cases."""

    def is_theirs(node: Node) -> bool:
        cases = split_patients(node).keys()
        makers = (maker for maker in lineage.makers[node.inputs["problems"]] if maker.step == check.STEP.name)
        checks = [maker for maker in makers if checked_scans(maker).keys() == cases]
        return bool(checks) and all(each in found for each in checks)

    return list(filter(is_theirs, lineage.of_step(split.STEP.name)))


def _weights(objects: set[str], lineage: Lineage) -> set[str]:
    """Also those of networks that started from one of them."""
    weights: set[str] = set()
    waiting = list(objects)
    while waiting:
        for node in lineage.readers[waiting.pop()]:
            if node.step in TRAININGS and node.outputs[WEIGHTS] not in weights:
                weights.add(node.outputs[WEIGHTS])
                waiting.append(node.outputs[WEIGHTS])
    return weights
