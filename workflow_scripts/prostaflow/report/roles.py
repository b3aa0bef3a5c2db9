"""What splits.csv says of a case."""

from collections.abc import Iterable, Mapping

PRETRAINING, VALIDATION = "pretraining", "validation"
KEPT_OUT = "kept out: the same scan as a tested patient's"


def left_out_notes(splits: Iterable[Mapping[str, str]]) -> list[str]:
    """What a table of results must say of the cases that it does without."""
    rows = list(splits)
    excluded = {(row["cohort"], row["case"]) for row in rows if row["role"] == "excluded"}
    kept_out = {(row["cohort"], row["case"]) for row in rows if row["reason"] == KEPT_OUT}
    notes = {
        f"Cases excluded by name: {len(excluded)}. splits.csv has the reasons.": excluded,
        f"Cases kept out of some training, as the same scan is tested: {len(kept_out)}. See splits.csv.": kept_out,
    }
    return [note for note, cases in notes.items() if cases]
