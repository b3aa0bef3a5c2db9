"""The jobs that come before training: generate, convert, split, prepare."""

from dataclasses import asdict
from functools import cache

from prostaflow.imaging.settings import Preparation
from prostaflow.store.files import digest_json
from prostaflow.study.cohorts import Case, Cohort
from prostaflow.study.layouts import phantom_rows
from prostaflow.study.models import Model
from prostaflow.study.study import Study
from prostaflow.study.tickets import Job, Unit


def converted_files(study: Study, case: Case, task: str) -> dict[str, str]:
    """`mask` is the reference; `gland` is the mask that the zones task is given."""
    if task == "zones":
        names = {"image": "image", "mask": "mask", "gland": "gland"}
    else:
        # A cohort with zones may also pre-train, on its gland.
        names = {"image": "image", "mask": "gland" if study.cohorts[case.cohort].task == "zones" else "mask"}
    return {role: study.paths.converted(case.cohort, case.id, f"{name}.nii.gz") for role, name in names.items()}


def prepared_file(study: Study, model: Model, case: Case, name: str) -> str:
    return study.paths.prepared(_preparation_id(model.task, model.preparation), case.cohort, case.id, name)


def prepare_job_name(model: Model, cohort: str) -> str:
    return f"prepare/{_preparation_id(model.task, model.preparation)}/{cohort}"


@cache
def _preparation_id(task: str, preparation: Preparation) -> str:
    """Models that prepare scans alike share the arrays."""
    return digest_json([task, asdict(preparation)])[:12]


def phantoms_job(study: Study, cohort: Cohort) -> Job:
    scanner, patients = cohort.settings.scanner or "", cohort.settings.patients or 0
    settings = {"scanner": scanner, "rows": [row.cells for row in phantom_rows(scanner, patients)]}
    unit = Unit("phantoms", {}, settings, {"cohort": study.paths.phantoms(cohort.name)})
    return Job(f"phantoms/{cohort.name}", [], [unit])


def convert_job(study: Study, cohort: Cohort) -> Job:
    settings = {"task": cohort.task, "labels": cohort.labels, "reverse_masks": cohort.settings.reverse_masks}
    units = []
    for case in cohort.cases:
        volumes = (f"{role}.nii.gz" for role in converted_files(study, case, cohort.task))
        outputs = {
            name: study.paths.converted(cohort.name, case.id, name)
            for name in (*volumes, "case.json", "fingerprint.npy")
        }
        units.append(Unit("convert", case.files, settings | {"series": case.series}, outputs, str(case)))
    return Job(f"convert/{cohort.name}", [f"phantoms/{cohort.name}"] if cohort.is_synthetic else [], units)


def split_job(study: Study) -> Job:
    pretraining = {case.cohort: cases for cases in study.pretraining.values() for case in cases[:1]}
    rows = []
    for split in study.splits:
        setup = study.settings.setups[split.setup]
        sides = [(case, "train", "") for case in split.train] + [(case, "test", "") for case in split.test]
        sides += [(case, "unused", reason) for case, reason in split.unused.items()]
        for name, cases in pretraining.items():
            kept = set(cases)
            sides += [
                (case, "pretrain", "")
                if case in kept
                else (case, "unused", "not pre-trained on: its patient is tested")
                for case in study.cohorts[name].cases
            ]
        entries = [(case.cohort, case.id, case.patient, role, reason) for case, role, reason in sides]
        for name in sorted({*setup.train, *setup.test, *pretraining}):
            entries += [(name, case, "", "excluded", why) for case, why in study.cohorts[name].settings.exclude.items()]
        rows += [[split.setup, split.fold, *entry] for entry in entries]
    inputs = {
        f"{case.cohort}/{case.id}": study.paths.converted(case.cohort, case.id, "fingerprint.npy")
        for cohort in study.cohorts.values()
        for case in cohort.cases
    }
    unit = Unit("split", inputs, {"rows": rows}, {"splits.csv": study.paths.splits})
    return Job("split", [f"convert/{name}" for name in study.cohorts], [unit])


def prepare_job(study: Study, model: Model, cohort: Cohort) -> Job:
    settings = {"task": model.task, "preparation": asdict(model.preparation)}
    units = [
        Unit(
            "prepare",
            converted_files(study, case, model.task),
            settings,
            {name: prepared_file(study, model, case, name) for name in ("inputs.safetensors", "target.npy")},
            str(case),
        )
        for case in cohort.cases
    ]
    return Job(prepare_job_name(model, cohort.name), [f"convert/{cohort.name}"], units)
