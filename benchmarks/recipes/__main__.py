"""For each recipe: its speed beside a plain loop, and that it learns, repeats and resumes. Exits with 0 if all do."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Semaphore
from typing import Any

from benchmarks.recipes import rundo
from benchmarks.recipes.orders import Order, answer, changed, command, shortened, start_up_seconds, step_seconds, unpack

_REPOSITORY = Path(__file__).resolve().parents[2]
_EPOCHS, _LEARNED_DSC_PCT = 10, 60
_PLAIN_STEPS, _REPEATED_STEPS = 20, 6


class TrialError(Exception):
    pass


class Trials:
    def __init__(self, folder: str, minutes: float, jobs: int) -> None:
        self._places = Semaphore(jobs)
        self._folder, self._deadline = folder, time.monotonic() + 60 * minutes
        self.step_s: dict[str, float] = {}
        self.start_up_s: dict[str, float] = {}

    def learns(self, name: str, order: Order, steps: int) -> tuple[bool, str]:
        steps, started = max(1, steps // _EPOCHS), time.time()
        timed = {"is_timed": True, "is_scored": True, "checkpoint": f"{name}/timed"}
        found = self._run("trial", shortened(order, _EPOCHS, steps) | timed)
        self.step_s[name] = step_seconds(found["ends"], steps)
        self.start_up_s[name] = start_up_seconds(started, found, steps)
        first, last = found["losses"][0], found["losses"][-1]
        return last < first and found["dsc_pct"] > _LEARNED_DSC_PCT, (
            f"loss {first:.3f} to {last:.3f}, held-out DSC {found['dsc_pct']:.1f}; {1000 * self.step_s[name]:.1f} ms "
            f"a step after {self.start_up_s[name]:.1f} s of start-up, on {found['device']}"
        )

    def beside_plain(self, name: str, order: Order) -> tuple[bool, str]:
        plain_s = step_seconds(self._run("plain", shortened(order, 4, _PLAIN_STEPS))["ends"], _PLAIN_STEPS)
        return True, f"{1000 * plain_s:.1f} ms a step, so the pipeline's loop is {plain_s / self.step_s[name]:.1f}x"

    def repeats_and_resumes(self, name: str, order: Order) -> tuple[bool, str]:
        def run(folder: str, **stop: int) -> dict[str, Any]:
            with self._places:
                own = shortened(order, 2, _REPEATED_STEPS) | {"checkpoint": f"{name}/{folder}", **stop}
                return self._run("trial", own, threads=1)

        with ThreadPoolExecutor() as pool:
            unbroken = pool.map(run, ("first", "second"))
            run("broken", stop_after=_REPEATED_STEPS - 2)
            resumed, first, second = run("broken"), *unbroken
        if resumed["steps"] == first["steps"]:
            raise TrialError("it did not start from its checkpoint")
        same = [(each["weights"], each["losses"]) == (first["weights"], first["losses"]) for each in (second, resumed)]
        words = ["the same bits" if is_same else "OTHER BITS" for is_same in same]
        return all(same), f"{words[0]} in a second run, {words[1]} in a resumed one"

    def _run(self, loop: str, order: Order, threads: int | None = None) -> dict[str, Any]:
        paths = [str(_REPOSITORY), str(_REPOSITORY / "workflow_scripts"), *sys.path]
        variables = {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, paths))}
        variables["OMP_NUM_THREADS"] = str(threads or len(os.sched_getaffinity(0)))
        try:
            done = subprocess.run(
                command(loop, order),
                cwd=self._folder,
                env=os.environ | variables,
                capture_output=True,
                text=True,
                timeout=self._deadline - time.monotonic(),
            )
        except subprocess.TimeoutExpired as error:
            raise TrialError("out of time") from error
        if done.returncode:
            raise TrialError(done.stderr[-1500:])
        return answer(done.stdout)


def report(check: Any, name: str, *arguments: Any) -> bool:
    try:
        holds, text = check(name, *arguments)
    except TrialError as error:
        holds, text = False, str(error)
    print(f"{'ok    ' if holds else 'FAILED'} {name} {check.__name__.replace('_', ' ')}: {text}", flush=True)
    return bool(holds)


def main(options: argparse.Namespace, folder: str) -> bool:
    orders = unpack(options.arrays, Path(folder), options.keras_backend)
    if unknown := set(options.only or ()) - orders.keys():
        sys.exit(f"There is no {', '.join(sorted(unknown))}. Choose among {', '.join(orders)}.")
    narrowed = {"width": options.width} if options.width else {}
    orders = {name: changed(orders[name], "network", **narrowed) for name in options.only or orders}
    trials = Trials(folder, options.minutes, options.jobs)
    with ThreadPoolExecutor(options.jobs) as pool:

        def each(check: Any, names: Iterable[str], *arguments: Any) -> list[bool]:
            return list(pool.map(lambda name: report(check, name, orders[name], *arguments), names))

        outcomes = each(trials.learns, orders, options.steps)
        if trials.step_s.keys() >= set(rundo.RECIPES):
            minutes = rundo.minutes(orders, trials.step_s, trials.start_up_s)
            print(f"Rundo et al.'s 75 trainings: {minutes}", flush=True)
        outcomes += each(trials.beside_plain, [name for name in trials.step_s if not name.startswith("compact/")])
        return all(outcomes + each(trials.repeats_and_resumes, orders))


parser = argparse.ArgumentParser("python -m benchmarks.recipes", description=__doc__)
parser.add_argument("arrays", type=Path, help="what benchmarks.recipes.pack wrote")
parser.add_argument("--keras-backend", choices=("tensorflow", "jax", "torch"), default="tensorflow")
parser.add_argument("--only", nargs="+", metavar="RECIPE/TASK")
parser.add_argument("--steps", type=int, default=600, help="of the run that must learn")
parser.add_argument("--width", type=int, help="narrow every network, for a CPU")
parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="processes at a time")
parser.add_argument("--minutes", type=float, default=9.5, help="what is unfinished by then fails")
with TemporaryDirectory() as scratch:
    sys.exit(not main(parser.parse_args(), scratch))
