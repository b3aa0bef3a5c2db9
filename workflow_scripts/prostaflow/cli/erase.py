"""`erase`: show, or remove, all that the store and results hold of one patient."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from prostaflow.disk.erasure import Erasure, raw_paths
from prostaflow.engine.claims import announcing_removal
from prostaflow.engine.files import children
from prostaflow.engine.locks import is_running
from prostaflow.errors import UserError
from prostaflow.pipeline.loading import load_data
from prostaflow.study.ownership import require_own_results
from prostaflow.study.study import StudyData


def erase_patient(study_files: Sequence[Path], patient: str, removes: bool) -> None:
    studies = list({study.paths: study for study in map(_load, study_files)}.values())
    if len({os.path.realpath(study.store) for study in studies}) > 1:
        raise UserError("these studies have different stores. Give the command once for each store's studies.")
    erasure = Erasure(studies, patient)
    # All is said first, as the models cannot be named once the records are gone.
    print(*_what_goes(erasure), *_models(erasure), sep="\n")
    print("\nLeft for you to do:", *(f"- {task}" for task in _tasks(erasure)), sep="\n", flush=True)
    if removes:
        with announcing_removal(erasure.root) as renew:
            for study in studies:
                _require_idle(study)
            erasure.carry_out(renew)
    print(
        "\nErased. Keep this list: it cannot be made again."
        if removes
        else "\nNothing was removed. Add --yes to erase."
    )


def _load(study_file: Path) -> StudyData:
    study = load_data(study_file)
    require_own_results(study_file, study.paths)
    if not Path(study.store).is_dir():
        raise UserError(
            f"{study_file}: there is no store at {study.store}. Give the command in the folder where it ran."
        )
    _require_idle(study)
    return study


def _require_idle(study: StudyData) -> None:
    if is_running(study.paths):
        raise UserError(f"the study {study.paths.study} is running, and would write the patient again. Stop it first.")


def _what_goes(erasure: Erasure) -> Iterator[str]:
    for known, cases in erasure.person.cases.items():
        yield f"The patient's cases in {known.study.paths.study}: {', '.join(sorted(cases)) or 'none'}"
    yield "\nTo erase:"
    yield f"  {erasure.root}: {len(erasure.derived.records):,} records and {len(erasure.derived.objects):,} files"
    for traces in erasure.traces:
        paths = traces.study.paths
        yield f"  {paths.root}: {len(traces.results):,} files, and what {len(traces.jobs):,} jobs must redo"
        yield f"  logs and plans of {paths.study}: {len(traces.logs_and_plans):,} files"
        yield from (f"  {file} (yours)" for file in traces.edited + traces.set_aside)


def _models(erasure: Erasure) -> Iterator[str]:
    models = [str(folder) for traces in erasure.traces for folder in traces.models]
    models += [f"{path} (of earlier settings, or of another study)" for path in erasure.other_weights()]
    yield "\nModels that learned from this patient, which stay:" if models else "\nNo stored model learned from them."
    yield from (f"  {model}" for model in models)


def _tasks(erasure: Erasure) -> Iterator[str]:
    cases = [
        (known.study, case)
        for known, keys in erasure.person.cases.items()
        for case in known.study.cases
        if case.key in keys
    ]
    for source in dict.fromkeys(study.cohorts[case.cohort].source for study, case in cases):
        yield f"Take their cases out of {source} and the study file. Else the next run reads them again."
    if raw := dict.fromkeys(path for _, case in cases for path in raw_paths(case)):
        yield f"Delete their raw files, and any outside predictions for them: {', '.join(raw)}"
    if any(case.series for _, case in cases):
        yield "Delete only their own series: such a folder may hold other patients' too."
    for place in erasure.other_studies():
        yield f"Erase them from the study in {place} too. It has copies, and its audit fails until it runs again."
    if erasure.has_untracked_users():
        yield "Erase them from any other study that an earlier release ran with this store."
    if children(scratch := erasure.root / "scratch"):
        yield f"Empty {scratch} when no job is running. A killed job may have left a scan there."
    yield "Run each study again. That trains without them, and replaces the models and tables among the results."
    yield "Then remove the old models from the store with `prostaflow gc STUDY.yaml --older-than 0d --yes`."
    yield "Replace exported crates and their id tables, exported or copied models, and masks from `predict`."
    yield "Look through your backups, and any other files of your own among the results or in set-aside/."
