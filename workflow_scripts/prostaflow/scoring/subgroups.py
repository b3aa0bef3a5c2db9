"""The summary within each subgroup."""

from collections.abc import Mapping, Sequence

import numpy as np

from prostaflow.scoring.columns import HEADLINE_METRICS, Row, case_key
from prostaflow.scoring.evidence import metric_interval
from prostaflow.scoring.summary import GROUP, by_patient, grouped, summarise

COLUMNS = ("subgroup", "value", *GROUP)
_NOT_GIVEN, _THIRDS = "(not given)", ("smallest", "middle", "largest")


def subgroups(cases: Sequence[Row], values: Mapping[str, Mapping[str, str]]) -> list[Row]:
    """`values` has each case's, by the subgroup's column. Each mean of a headline metric gains its interval."""
    rows = []
    for column, value_of in values.items():
        for value in dict.fromkeys(value_of.values()):
            own = [row for row in cases if value_of[case_key(row)] == value]
            for summary, its_rows in zip(summarise(own), grouped(own, *GROUP).values(), strict=True):
                for metric in HEADLINE_METRICS:
                    interval = metric_interval(np.array(by_patient(its_rows, metric)), metric)
                    summary[f"{metric}_low"], summary[f"{metric}_high"] = interval
                rows.append({"subgroup": column, "value": value or _NOT_GIVEN} | summary)
    return rows


def thirds(volumes_ml: Mapping[str, float]) -> dict[str, str]:
    """Each case's third, named with its range, from the smallest case to the largest."""
    limits = np.quantile(list(volumes_ml.values()), [1 / 3, 2 / 3])
    third_of = {case: int((volumes_ml[case] > limits).sum()) for case in sorted(volumes_ml, key=volumes_ml.__getitem__)}
    held = {third: [volumes_ml[case] for case in third_of if third_of[case] == third] for third in third_of.values()}
    names = {third: f"{_THIRDS[third]} third, {min(each):.0f} to {max(each):.0f} ml" for third, each in held.items()}
    return {case: names[third] for case, third in third_of.items()}
