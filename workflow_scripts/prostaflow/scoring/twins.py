"""Grouping cases by what they share: an id, a file or a scan's content."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping


def linked[Item: Hashable](items: Iterable[Item], links: Iterable[tuple[Hashable, Hashable]]) -> dict[Item, int]:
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


def with_twins[Item: Hashable](patient_of: Mapping[Item, int], twins: Iterable[tuple[Item, Item]]) -> dict[Item, int]:
    return linked(patient_of, [*patient_of.items(), *twins])


def patient_names(declared: Mapping[str, str], patient_of: Mapping[str, int]) -> dict[str, str]:
    """What the results call each case's patient: one name a person, and one person a name. Keys are `cohort/case`.

    It is the `patient` of the person's first case, after its cohort's name if another person has it too.
    """
    first_case: dict[int, str] = {}
    for case in declared:
        first_case.setdefault(patient_of[case], case)
    uses = Counter(declared[case] for case in first_case.values())
    names = {
        patient: declared[case] if uses[declared[case]] == 1 else f"{case.partition('/')[0]}/{declared[case]}"
        for patient, case in first_case.items()
    }
    return {case: names[patient_of[case]] for case in declared}
