"""Which records made, and which read, each file of a store. Records name files by digest alone."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from prostaflow.engine.records import Record


@dataclass(frozen=True, eq=False)
class Node:
    """A record, with what is slow to work out."""

    record: Record
    key: str
    step: str
    inputs: dict[str, str]
    outputs: dict[str, str]

    @classmethod
    def of(cls, record: Record) -> "Node":
        return cls(record, record.key, record.request["step"], record.request.get("inputs", {}), record.outputs)


class Lineage:
    def __init__(self, records: Iterable[Record]) -> None:
        self.nodes = list(map(Node.of, records))
        self.makers: dict[str, list[Node]] = defaultdict(list)
        self.readers: dict[str, list[Node]] = defaultdict(list)
        for node in self.nodes:
            for digest in set(node.outputs.values()):
                self.makers[digest].append(node)
            for digest in set(node.inputs.values()):
                self.readers[digest].append(node)

    def origins(self, digest: str) -> list[Node]:
        """Its makers, without those that only pass it on from another: one run's scores are also the table of cases."""
        makers = self.makers[digest]
        return [node for node in makers if digest not in node.inputs.values()] or makers

    def of_step(self, step: str) -> list[Node]:
        return [node for node in self.nodes if node.step == step]


def outputs_of(nodes: Iterable[Node]) -> set[str]:
    return {digest for node in nodes for digest in node.outputs.values()}
