"""Which slices a step sees, and at what learning rate. Both follow from the step's number alone."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from prostaflow.learning.settings import Training


@dataclass(frozen=True)
class Schedule:
    training: Training
    pool: np.ndarray
    """The numbers of the slices that one pass visits."""
    seed: int
    stack: int = 1

    @property
    def steps_per_epoch(self) -> int:
        return self.training.steps_per_epoch or ceil(len(self.pool) / self.training.batch_size)

    @property
    def total_steps(self) -> int:
        return self.training.epochs * self.steps_per_epoch

    def learning_rate(self, step: int) -> float:
        training = self.training
        if training.schedule == "linear":
            decay = min(1.0, (1 - step / self.total_steps) / (1 - training.warm_up))
        else:
            decay = training.drop_factor ** sum(step // self.steps_per_epoch >= epoch for epoch in training.drop_epochs)
        rise = min(1.0, (step + 1) / max(1.0, training.warm_up * self.total_steps))
        return training.learning_rate * rise * decay

    def slices(self, step: int) -> np.ndarray:
        """The next of an endless run of shuffled passes, so that every batch is full. A slice stands for its stack."""
        batch_size = self.training.batch_size // self.stack
        first_pass, start = divmod(step * batch_size, len(self.pool))
        passes = range(first_pass, first_pass + ceil((start + batch_size) / len(self.pool)))
        order = np.concatenate([np.random.default_rng([self.seed, 0, n]).permutation(self.pool) for n in passes])
        return order[start : start + batch_size]

    def augmentation_random(self, step: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, 1, step])
