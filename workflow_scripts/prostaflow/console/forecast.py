"""What a run is about to compute, and how long that will take."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from prostaflow.console.wording import counted, duration, is_training

_MOST_MODELS_NAMED = 6


@dataclass(frozen=True)
class Forecast:
    study: str
    seconds: Mapping[str, float]
    """Of each job that will run; likewise `threads`."""
    threads: Mapping[str, int]
    stored: Collection[str]
    """Trainings that the store is known to have."""
    cores: int | None
    """None on a cluster."""
    has_gpu: bool
    local_gpu_jobs: int

    def describe(self) -> str:
        return f"{self.study}: {self._work()}\n{self._time()}"

    def _trainings(self) -> list[str]:
        return [job for job in self.seconds if is_training(job) and job not in self.stored]

    def _work(self) -> str:
        jobs, trainings = counted(len(self.seconds), "job"), self._trainings()
        if not trainings:
            return f"{jobs} to run, with nothing to train."
        models = list(dict.fromkeys(job.split("/")[1].partition("@")[0] for job in trainings))
        named = ", ".join(models) if len(models) <= _MOST_MODELS_NAMED else counted(len(models), "model")
        return f"{jobs} to run, with {counted(len(trainings), 'training')} of {named}."

    def _time(self) -> str:
        longest_s = max(self.seconds.values(), default=0)
        if self.cores is None:
            in_all = f"{duration(sum(self.seconds.values()))} on {'GPU' if self.has_gpu else 'CPU'} nodes"
            return f"Roughly {in_all}, the longest job {duration(longest_s)}; less if the store has some results."
        waits = [longest_s, sum(seconds * self.threads[job] for job, seconds in self.seconds.items()) / self.cores]
        if self.has_gpu:
            waits.append(sum(self.seconds[job] for job in self._trainings()) / self.local_gpu_jobs)
        where = f"{counted(self.cores, 'core')} {'with a' if self.has_gpu else 'without a'} GPU"
        return f"Roughly {duration(max(waits))} on {where}; less if the store has some results."
