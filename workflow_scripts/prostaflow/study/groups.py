"""The values by which a study balances its folds, or breaks its results down."""

from collections.abc import Sequence
from itertools import combinations

from prostaflow.errors import UserError
from prostaflow.scoring.columns import GLAND_VOLUME
from prostaflow.study.cohorts import Case
from prostaflow.study.spelling import nearly_same
from prostaflow.study.validation import suggest

_MOST_SUBGROUPS = 30


def column_values(key: str, column: str, cases: Sequence[Case]) -> dict[Case, str]:
    """Empty for a case that has none. `key` is the study file's."""
    values = {case: case.row.cells.get(column, "") for case in cases}
    if not any(values.values()):
        known = {GLAND_VOLUME, *(name for case in cases for name in case.row.cells)} - {column}
        raise UserError(f"{key}: no case has a value in a column `{column}`. {suggest(column, known)}")
    distinct = sorted(set(values.values()) - {""})
    if len(distinct) > _MOST_SUBGROUPS:
        if key == "subgroups":
            raise UserError(
                f"{key}: `{column}` has {len(distinct)} values, past the limit of {_MOST_SUBGROUPS}. Group them."
            )
        return values
    for first, second in combinations(distinct, 2):
        if nearly_same(first, second, column):
            raise UserError(
                f"{key}: the column `{column}` holds both {first!r} and {second!r}, which would be two groups. "
                "Spell them in one way, or make them clearly different."
            )
    return values
