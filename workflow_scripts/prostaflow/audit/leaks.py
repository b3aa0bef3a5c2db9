"""Whether a finished study kept each patient on one side, and counted each once. What cannot be traced is a fault."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from prostaflow.engine.chain import Chain, Link
from prostaflow.report.csv_files import read_csv
from prostaflow.scoring.columns import case_key
from prostaflow.study.cohorts import Case
from prostaflow.study.runs import RunId
from prostaflow.study.study import Study


def leaks(study: Study, chain: Chain, patient_of: Mapping[Case, int]) -> Iterator[str]:
    """Judged from the files that each training and scoring really read, not from splits.csv."""
    by_image = {study.image(case): case for case in study.cases}
    converted = {
        link: by_image.get(link.entry.outputs.get("image.nii.gz", "")) for link in chain.links if _converts(link)
    }
    # The model that one starts from is judged by its guard. A channel comes with its case's conversion.
    first_weights = {model.first_weights for method in study.methods.values() for model in method.networks}
    channels = {study.paths.channel(case.cohort, case.id, name) for case in study.cases for name in case.channels}
    untested = {split.name for split in study.splits if not split.test}
    for job, receipt in chain.receipts.items():
        if not (run := RunId.of_job(job)) or job != run.job("train"):
            continue
        sources = chain.upstream(link for link in chain.links if link.receipt is receipt)
        learned = {converted[link] for link in sources if link in converted}
        raw = [
            path
            for link in sources
            if not _converts(link) and channels.isdisjoint(link.entry.outputs.values())
            for path in link.entry.inputs.values()
            if not chain.maker(path) and path not in first_weights
        ]
        if raw or None in learned or not learned:
            yield f"{run.name} learned from {raw[0] if raw else 'files'} that cannot be traced to the study's cases"
        if run.split_name in untested:
            continue
        scoring = chain.receipts.get(run.whole.job("score"))
        roles = scoring.entries[0].inputs.items() if scoring else {}.items()
        references = (chain.maker(path) for role, path in roles if role.startswith("reference/"))
        tested = {link and converted.get(link) for link in references}
        if None in tested or not tested:
            yield f"{run.name} is scored on files that cannot be traced to the study's cases"
        patients = {patient_of[case]: case for case in tested if case}
        pairs = ((case, patients[patient_of[case]]) for case in learned if case and patient_of[case] in patients)
        yield from sorted(f"{run.name} learned from {a} and is tested on {b}: one patient" for a, b in pairs)


def _converts(link: Link) -> bool:
    return link.receipt.job.startswith("convert/")


def miscounted(study: Study, patient_of: Mapping[Case, int]) -> Iterator[str]:
    """Within a cohort, as the summary counts."""
    cases = {case.key: case for case in study.cases}
    by_person: dict[tuple[str, int], tuple[Case, str]] = {}
    by_name: dict[tuple[str, str], Case] = {}
    faults = {}
    for row in read_csv(Path(study.paths.table("cases.csv"))):
        case = cases[case_key(row)]
        same_person, its_name = by_person.setdefault((case.cohort, patient_of[case]), (case, row["patient"]))
        same_name = by_name.setdefault((case.cohort, row["patient"]), case)
        if its_name != row["patient"]:
            faults[case] = f"the tables count {same_person} and {case} as two patients, though they are one"
        elif patient_of[same_name] != patient_of[case]:
            faults[case] = f"the tables count {same_name} and {case} as one patient, though they are two"
    yield from (f"{fault}. Run the study again." for fault in faults.values())
