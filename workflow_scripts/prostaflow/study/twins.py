"""Grouping cases by what they share: an id, a file or a scan's content."""

from collections.abc import Hashable, Iterable, Mapping
from typing import TypeVar

Item = TypeVar("Item", bound=Hashable)


def linked(items: Iterable[Item], links: Iterable[tuple[Hashable, Hashable]]) -> dict[Item, int]:
    """One number for the items that are linked, directly or through others."""
    parent: dict[Hashable, Hashable] = {}

    def root(item: Hashable) -> Hashable:
        while parent.setdefault(item, item) != item:
            parent[item] = parent[parent[item]]
            item = parent[item]
        return item

    for first, second in links:
        parent[root(first)] = root(second)
    numbers: dict[Hashable, int] = {}
    return {item: numbers.setdefault(root(item), len(numbers)) for item in items}


def with_twins(patient_of: Mapping[Item, int], twins: Iterable[tuple[Item, Item]]) -> dict[Item, int]:
    return linked(patient_of, [*patient_of.items(), *twins])
