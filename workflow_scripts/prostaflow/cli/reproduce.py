"""`reproduce`: run a crate's study again on a reviewer's copy of the scans, and say what matches."""

import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from prostaflow.audit.crate import MANIFEST, verify
from prostaflow.audit.matching import IDENTICAL, matches
from prostaflow.audit.reproduction import runs_own_code, set_up
from prostaflow.audit.rerun_files import FOLDER, STUDY, VERSIONS
from prostaflow.cli.installation import WORKFLOW
from prostaflow.cli.workflow import snakemake_command
from prostaflow.engine.chain import describe_hardware
from prostaflow.engine.code import code_differences
from prostaflow.engine.files import digest_file
from prostaflow.engine.typed import Json
from prostaflow.errors import UserError
from prostaflow.report.tables import Table
from prostaflow.study.paths import ResultPaths
from prostaflow.study.settings import read_settings

_MARK = ".crate"


def reproduce(crate: Path, folders: list[Path], out: Path, trust_code: bool, arguments: list[str]) -> None:
    if faults := verify(crate):
        raise UserError("\n".join([f"{crate} does not pass `prostaflow verify`:", *faults]))
    if not (crate / FOLDER / STUDY).is_file():
        raise UserError(f"{crate} was exported without its study file. Ask its author to export it again.")
    if runs_own_code(crate) and not trust_code:
        raise UserError(
            f"the study runs the Python code in {crate / FOLDER}/code. Read it, and then give --trust-code."
        )
    _claim(out, digest_file(crate / MANIFEST))
    records = [each for each in json.loads((crate / "records.json").read_bytes()) if each["job"] != "export"]
    set_up(crate, records, folders, out)
    if differences := dict.fromkeys(words for record in records for words in code_differences(record["request"])):
        print(f"The author's run had {'; '.join(differences)}. Its versions are in {out / VERSIONS}.", flush=True)
    trained = [record["facts"] for record in records if record["request"]["step"] == "train"]
    # A training's bytes depend on its threads.
    threads = ["--max-threads", str(max(each["threads"] for each in trained))] if trained else []
    ours = ["--configfile", STUDY, *threads, "--snakefile", str(WORKFLOW / "Snakefile")]
    command = snakemake_command(ours, [word for word in arguments if word != "--verbose"], "--verbose" in arguments)
    if subprocess.run(command, cwd=out, stdout=sys.stderr, check=False).returncode:
        raise UserError("the study did not finish, for the reason above. The same command goes on from there.")
    rows = list(matches(crate, records, out / ResultPaths(read_settings(out / STUDY, {}).name).root))
    print(Table(["Of", "Result", "Beside the crate"], rows, "lll").markdown())
    if differing := sum(outcome != IDENTICAL for _, _, outcome in rows):
        raise UserError(f"{differing} of {len(rows)} results differ. {_hardware(trained)}".strip())
    print(f"All {len(rows)} results match the crate.")


def _claim(out: Path, crate_digest: str) -> None:
    """A folder that it has used for this crate may be used again."""
    mark = out / _MARK
    if out.exists() and any(out.iterdir()) and not (mark.is_file() and mark.read_text() == crate_digest):
        raise UserError(f"{out} is not empty, and nothing is overwritten. Give a new folder as --out.")
    out.mkdir(parents=True, exist_ok=True)
    mark.write_text(crate_digest)


def _hardware(trained: Sequence[Json]) -> str:
    used = "; ".join(dict.fromkeys(map(describe_hardware, trained)))
    return f"Equal weights need the same versions and kind of hardware, which was: {used}." if used else ""
