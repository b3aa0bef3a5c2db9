"""`audit`, `export` and `verify`."""

from collections.abc import Iterable
from pathlib import Path

from prostaflow.audit.checks import Audit, Finding
from prostaflow.audit.crate import MANIFEST, verify
from prostaflow.audit.recompute import choose_jobs, recompute
from prostaflow.engine.files import digest_file
from prostaflow.errors import UserError
from prostaflow.pipeline.loading import load_study


def audit_study(study_file: Path, pattern: str | None = None) -> Audit:
    audit = Audit(load_study(study_file))
    chosen = choose_jobs(audit, pattern) if pattern else None
    _report(audit.findings())
    files = {path for receipt in audit.chain.receipts.values() for path in receipt.files}
    print(f"{len(files):,} files and {len(audit.records):,} records are intact.")
    print("No patient is on both sides of a run, and the tables were rebuilt from the per-case scores.", flush=True)
    if chosen:
        _report(recompute(audit, chosen))
    return audit


def export_study(study_file: Path, crate: Path, licence: str | None) -> None:
    from prostaflow.audit.export import export, mapping_path

    export(audit_study(study_file), crate.absolute(), licence)
    print(f"Wrote {crate}. Keep {mapping_path(crate)} to yourself: it holds the real ids and paths.")
    print(f"Tell the reviewer the digest of its manifest, which `verify` shows: {digest_file(crate / MANIFEST)}")


def verify_crate(crate: Path) -> None:
    _report(map(Finding, verify(crate)))
    print("Every file matches the manifest, no patient is on both sides, and the summary follows from the scores.")
    print("The splits and settings are those of the records and models.")
    print(f"The digest of its manifest, to compare with the author's: {digest_file(crate / MANIFEST)}")


def _report(findings: Iterable[Finding]) -> None:
    faults = 0
    for finding in findings:
        print(f"{'FAULT' if finding.is_fault else 'note'}: {finding.text}", flush=True)
        faults += finding.is_fault
    if faults:
        raise UserError(f"the audit found {faults} fault{'s' if faults > 1 else ''}.")
