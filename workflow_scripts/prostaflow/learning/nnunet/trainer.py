"""nnU-Net's own trainer, a step at a time, so that it resumes as any training does. It never validates."""

import json
import os
from collections.abc import Mapping
from contextlib import redirect_stdout

import numpy as np
import torch
from nnunetv2.training.nnUNetTrainer.nnUNetTrainer import nnUNetTrainer
from nnunetv2.training.nnUNetTrainer.variants.data_augmentation.nnUNetTrainerNoMirroring import nnUNetTrainerNoMirroring

from prostaflow.engine.typed import Json
from prostaflow.learning.devices import thread_count
from prostaflow.learning.nnunet.device import nnunets_device
from prostaflow.learning.nnunet.settings import PLANS, NnUnetSettings
from prostaflow.learning.torch.state import restore_training_state, to_arrays, training_state


class Trainer:
    def __init__(self, plans: Json, dataset: Json, settings: NnUnetSettings, seed: int) -> None:
        self.device, place = nnunets_device()
        # Its augmentation runs on the host, in processes that would crowd out a network that trains there too.
        loaders = thread_count() if self.device.is_gpu else 0
        os.environ |= {"nnUNet_n_proc_DA": str(loaders), "nnUNet_wandb_enabled": "0"}
        os.environ.setdefault("nnUNet_compile", "false")  # it needs a compiler on the node
        torch.manual_seed(seed)
        np.random.seed(seed)
        self._plans, self._steps_per_epoch = {"plans": plans, "dataset": dataset}, settings.steps_per_epoch
        kind = nnUNetTrainer if settings.mirror else nnUNetTrainerNoMirroring
        # The fold "all" is every case that it was given.
        self._own = kind(plans | {"continue_training": False}, settings.configuration, "all", dataset, place)
        self._own.num_epochs = settings.epochs
        self._own.plot_network_architecture = lambda: None
        self._own.on_train_start()
        self._own.network.train()
        self._network = getattr(self._own.network, "_orig_mod", self._own.network)  # as it was before compiling

    def learning_rate(self, step: int) -> float:
        self._own.lr_scheduler.step(step // self._steps_per_epoch)
        return float(self._own.optimizer.param_groups[0]["lr"])

    def take_step(self, step: int) -> float:
        self.learning_rate(step)
        return float(self._own.train_step(next(self._own.dataloader_train))["loss"])

    def state(self) -> dict[str, np.ndarray]:
        return training_state([(self._network, self._own.optimizer)])

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        restore_training_state([(self._network, self._own.optimizer)], state)
        # Else it would see its first batches again.
        np.random.seed(int(torch.randint(2**31, ())))

    def weights(self) -> dict[str, np.ndarray]:
        """With the plans, without which they mean nothing."""
        return to_arrays(self._network.state_dict()) | {PLANS: np.frombuffer(self.plans().encode(), np.uint8)}

    def plans(self) -> str:
        mirror_axes = self._own.inference_allowed_mirroring_axes
        return json.dumps(self._plans | {"mirror_axes": mirror_axes}, indent=1) + "\n"

    def stop(self) -> None:
        with open(os.devnull, "w") as nowhere, redirect_stdout(nowhere):
            for loader in (self._own.dataloader_train, self._own.dataloader_val):
                getattr(loader, "_finish", lambda: None)()
