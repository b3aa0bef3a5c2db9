"""`predict`: finding the scans, spreading them over the cores, and saying how each went."""

import os
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest
from pathlib import Path

from tqdm import tqdm

from prostaflow.cli.channel_options import parse_channels
from prostaflow.engine.workers import spread_lazily
from prostaflow.errors import UserError
from prostaflow.learning.devices import thread_count
from prostaflow.learning.onnx.running import RUNTIME
from prostaflow.predicting import Predictor
from prostaflow.predicting.batch import Batch, Options, Outcome
from prostaflow.predicting.batch_folder import read_folder
from prostaflow.predicting.requests import Request, is_table, requests_below, requests_in_table
from prostaflow.predicting.segmentation import RESEARCH_ONLY

# Forked workers find it here, which spares sending them the weights with each scan.
_batch: Batch


def typed_requests(
    scans: Sequence[Path], glands: Sequence[Path], further: Sequence[str], series: str | None, channel: int | None
) -> list[Request]:
    if glands and len(glands) != len(scans):
        raise UserError(f"give one --gland for each scan, in the same order: found {len(glands)} for {len(scans)}.")
    if (glands or further) and any(map(is_table, scans)):
        raise UserError("a case table names its glands and channels in columns. Leave out --gland and --with.")
    return [
        Request(Path(os.path.abspath(scan)), series, channel, gland, channels)
        for scan, gland, channels in zip_longest(scans, glands, parse_channels(further, len(scans)))
    ]


def predict_scans(model: Path, typed: list[Request], out: Path, options: Options, trust_code: bool, cores: int) -> None:
    global _batch
    os.environ["OMP_NUM_THREADS"] = str(min(cores, thread_count()))
    predictor = Predictor(model, trust_code)
    found = [each for request in typed for each in _expanded(request, predictor)]
    unreadable = [Outcome("failed", f"FAILED: {each}") for each in found if isinstance(each, str)]
    if not (requests := list(dict.fromkeys(each for each in found if isinstance(each, Request)))):
        raise UserError("\n".join(["no scan could be read.", *(each.line for each in unreadable)]))
    _batch = Batch(predictor, model, read_folder(out), options)
    names = _batch.folder.names(requests)
    _batch.folder.refuse_overwriting(names)
    out.mkdir(parents=True, exist_ok=True)
    models = "one model" if predictor.fold_count == 1 else f"the mean of {predictor.fold_count} folds"
    print(f"Segmenting with {models}. {RESEARCH_ONLY}", flush=True)
    # A framework spreads each scan over the cores by itself, and several would each want the GPU.
    processes = min(cores, len(names)) if predictor.backend == RUNTIME else 1
    if processes > 1:
        os.environ["OMP_NUM_THREADS"] = str(cores // processes)
    counts = _shown(
        chain(unreadable, spread_lazily(_segment, list(names.items()), processes)), len(unreadable) + len(names)
    )
    if counts["done before"]:
        print(f"{counts['done before']} of {counts.total()} scans were done before.")
    print(f"The masks, pictures and volumes.csv are in {out}", flush=True)
    if counts["failed"]:
        raise UserError(f"{counts['failed']} of {counts.total()} scans failed, for the reasons above.")


def _expanded(typed: Request, predictor: Predictor) -> Iterable[Request | str]:
    if is_table(typed.scan):
        return requests_in_table(typed, predictor.needs_gland, predictor.further_channels(predictor.needs_gland))
    predictor.require_inputs(typed.gland is not None, typed.channels)
    return [typed] if typed.other_inputs else requests_below(typed)


def _segment(named: tuple[Request, str]) -> Outcome:
    return _batch.segment(*named)


def _shown(outcomes: Iterable[Outcome], total: int) -> Counter[str]:
    counts: Counter[str] = Counter()
    tqdm.monitor_interval = 0  # its thread would not survive the fork
    for outcome in tqdm(outcomes, total=total, unit="scan", leave=False, disable=None):  # on a terminal only
        counts[outcome.kind] += 1
        if outcome.line:
            tqdm.write(outcome.line, sys.stderr if outcome.kind == "failed" else sys.stdout)
            sys.stdout.flush()
    return counts
