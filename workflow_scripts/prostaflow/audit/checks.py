"""The audit: every file rehashed, no patient on both sides, the tables rebuilt."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from prostaflow.audit.leaks import leaks, miscounted
from prostaflow.engine.chain import Chain, Link
from prostaflow.engine.code import code_differences, code_name
from prostaflow.engine.files import digest_file
from prostaflow.engine.records import Record
from prostaflow.engine.sources import joined_digest
from prostaflow.engine.step import step_of
from prostaflow.engine.store import Store
from prostaflow.errors import UserError
from prostaflow.imaging.fingerprints import same_scans
from prostaflow.scoring.twins import with_twins
from prostaflow.steps import aggregate
from prostaflow.study.cohorts import Case
from prostaflow.study.study import Study


@dataclass(frozen=True)
class Finding:
    text: str
    is_fault: bool = True


class Audit:
    """It follows the receipts, not the plan, so that it can judge results that other code made."""

    def __init__(self, study: Study) -> None:
        self.study, self.store = study, Store(Path(study.store))
        self._digest = cache(digest_file)
        final = {"aggregate": True, "paper": bool(study.settings.paper), "report": study.has_report}
        jobs = [job for job, is_planned in final.items() if is_planned]
        self.chain = Chain.behind(jobs, study.paths)
        jobs += [need for receipt in self.chain.receipts.values() for need in receipt.needs]
        self._unreadable = [study.paths.receipt(job) for job in jobs if job not in self.chain.receipts]
        self.records = {link: record for link in self.chain.links if (record := link.record(self.store.records))}

    def findings(self) -> list[Finding]:
        faults = [f"{path} is missing or damaged. Finish the study with `prostaflow run`." for path in self._unreadable]
        faults += [*self._declaration(), *self._files(), *self._store(), *self._strays()]
        findings = [Finding(text) for text in dict.fromkeys(faults)]
        if not findings:  # the rest would only repeat them
            findings += [*map(Finding, self._patients()), *self._rebuilt_tables()]
        others = dict.fromkeys(words for record in self.records.values() for words in code_differences(record.request))
        kept = Counter(code_name(record.request) for link, record in self.records.items() if link.entry.is_kept)
        notes = [f"trainings kept from the code of {name}: {count}" for name, count in kept.items()]
        notes += self.study.caveats
        return findings + [Finding(note, is_fault=False) for note in notes + [f"made with {words}" for words in others]]

    @cached_property
    def patient_of(self) -> dict[Case, int]:
        """By today's rules, and by the scans' content."""
        paths, cases = self.study.paths, self.study.cases
        fingerprints = np.stack([np.load(paths.converted(case.cohort, case.id, "fingerprint.npy")) for case in cases])
        return with_twins(self.study.patient_of, [(cases[a], cases[b]) for a, b in same_scans(fingerprints)])

    def _declaration(self) -> Iterator[str]:
        if (receipt := self.chain.receipts.get("aggregate")) and receipt.declared != self.study.digest():
            tables = "".join(
                f" or {cohort.settings.cases}" for cohort in self.study.cohorts.values() if cohort.settings.cases
            )
            yield f"the study file{tables} has changed since the results were made. See `prostaflow status`."

    def _files(self) -> Iterator[str]:
        expected = {
            (path, tuple(receipt.files_behind(path)), tuple(digests))
            for receipt in self.chain.receipts.values()
            for path, digests in receipt.files.items()
        }
        for path, files, digests in sorted(expected):
            found = {file: self._digest(file) for file in files if os.path.isfile(file)}
            surplus = Counter(found.values()) - Counter(digests)
            yield from (
                f"{file} is altered or added" if os.path.isdir(path) else f"{file} is altered"
                for file in found
                if surplus[found[file]]
            )
            if len(found) < len(digests):
                yield (
                    f"{path} lacks {len(digests) - len(found)} of its {len(digests)} files"
                    if found
                    else f"{path} is missing"
                )

    def _store(self) -> Iterator[str]:
        for link in self.chain.links:
            record, path = self.records.get(link), self.store.records.path(link.entry.key, link.entry.generation)
            if record is None:
                yield f"{path}, a record of {link.receipt.job}, is missing or damaged"
            elif not _agree(link, record):
                yield f"{self.study.paths.receipt(link.receipt.job)} does not agree with {path}"
            else:
                for name, digest in record.outputs.items():
                    stored = self.store.objects.path(digest)
                    if not stored.is_file() or self._digest(str(stored)) != digest:
                        yield f"{stored}, the store's copy of {link.entry.outputs[name]}, is missing or altered"

    def _strays(self) -> Iterator[str]:
        """A file among the runs that no step made could be taken for a result."""
        made = {Path(path) for receipt in self.chain.receipts.values() for path in receipt.outputs}
        for path in sorted(Path(self.study.paths.runs).rglob("[!.]*")) if not self._unreadable else ():
            if path.is_file() and path not in made:
                yield f"{path} was not made by this study"

    def _patients(self) -> Iterator[str]:
        yield from leaks(self.study, self.chain, self.patient_of)
        yield from miscounted(self.study, self.patient_of)
        for guard in (unit for name, method in self.study.methods.items() for unit in method.guards(self.study, name)):
            try:
                step_of(guard).run(*step_of(guard).arguments(guard), Path())
            except UserError as error:
                yield f"{guard.label}: {error}"

    def _rebuilt_tables(self) -> Iterator[Finding]:
        (link,) = (link for link in self.chain.links if link.receipt.job == "aggregate")
        record = self.records[link]
        with TemporaryDirectory() as out:
            aggregate.run(*aggregate.arguments(self.study), Path(out))
            for name, path in link.entry.outputs.items():
                if digest_file(Path(out, name)) != record.outputs[name]:
                    is_same_code = not code_differences(record.request)
                    yield Finding(f"{path} is not what this code makes of the per-case scores", is_fault=is_same_code)


def _agree(link: Link, record: Record) -> bool:
    def digests(paths: dict[str, str]) -> dict[str, str]:
        return {name: joined_digest(link.receipt.files[path]) for name, path in paths.items()}

    return (digests(link.entry.inputs), digests(link.entry.outputs)) == (record.request["inputs"], record.outputs)
