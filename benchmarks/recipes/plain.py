"""The baseline: a paper's network in a plain float32 loop with a data loader. Orders and answers are as in `trial`."""

import json
import os
import sys
from importlib import import_module
from typing import Any

import numpy as np
from benchmarks.recipes.turns import Clock
from safetensors.numpy import load_file
from scipy import ndimage

from prostaflow.learning.settings import Augmentation, Network, Training, crop_side


class Slices:
    """Each is cropped, turned, zoomed and mirrored on the CPU as it is asked for."""

    def __init__(self, order: dict[str, Any], training: Training, network: Network) -> None:
        files, self._settings = order["inputs"], Augmentation(**order["settings"]["augmentation"])
        cases = [
            np.concatenate([load_file(files[f"inputs/{n}"])["image"], np.load(files[f"target/{n}"])[..., :1]], axis=-1)
            for n in range(len(files) // 2)
        ]
        self._planes = np.concatenate(cases).astype(np.float32).transpose(0, 3, 1, 2)
        self._side = crop_side(self._planes.shape[-1], self._settings.crop, network.depth)
        self._count = training.epochs * (training.steps_per_epoch or 0) * training.batch_size

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, number: int) -> np.ndarray:
        """The image and the mask."""
        random, settings = np.random.default_rng(number), self._settings
        top, left = random.integers(0, self._planes.shape[-1] - self._side, 2, endpoint=True)
        pair = self._planes[random.integers(len(self._planes)), :, top : top + self._side, left : left + self._side]
        if settings.rotation_deg:
            angle = np.radians(random.uniform(-1, 1) * settings.rotation_deg)
            linear = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
            linear *= settings.zoom ** random.uniform(-1, 1)
            offset = (np.eye(2) - linear).sum(axis=1) * self._side / 2
            pair = np.stack([ndimage.affine_transform(plane, linear, offset, order=1) for plane in pair])
        return np.ascontiguousarray(pair[..., :: random.choice([-1, 1])])


def with_torch(architecture: Any, network: Network, training: Training, slices: Any, clock: Clock) -> None:
    import torch
    from torch.nn.functional import softplus

    where = "cuda" if torch.cuda.is_available() else "cpu"
    model = architecture.build(network, 1).to(where)
    optimiser: torch.optim.Optimizer = (
        torch.optim.SGD(
            model.parameters(), training.learning_rate, training.momentum, weight_decay=training.weight_decay
        )
        if training.optimiser == "sgd"
        else torch.optim.Adam(model.parameters(), training.learning_rate, (training.momentum, 0.999))
    )
    if has_judge := hasattr(architecture, "build_discriminator"):
        judge = architecture.build_discriminator(network, 1).to(where)
        its_optimiser = torch.optim.Adam(judge.parameters(), training.discriminator_learning_rate, (0.5, 0.999))
    loader = torch.utils.data.DataLoader(slices, training.batch_size, num_workers=4 * (where == "cuda"))
    for step, batch in enumerate(loader, 1):
        image, mask = batch.to(where).split(1, dim=1)
        predicted = model(image).sigmoid()
        loss = -2 * (predicted * mask).sum() / ((predicted + mask).sum() + 1)
        if has_judge:
            real, fake = torch.cat([image, mask], dim=1), torch.cat([image, predicted], dim=1)
            its_optimiser.zero_grad()
            (softplus(-judge(real)).mean() + softplus(judge(fake.detach())).mean()).backward()
            its_optimiser.step()
            loss = training.dice_weight * loss + softplus(-judge(fake)).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        loss.item()
        if step % (training.steps_per_epoch or 1) == 0:
            clock.end_epoch()


def with_keras(architecture: Any, network: Network, training: Training, slices: Slices, clock: Clock) -> None:
    import keras
    from keras import ops

    from prostaflow.learning.networks import keras_layers

    vars(keras_layers)["BatchNormalisation"] = keras.layers.BatchNormalization

    def dice_loss(mask: Any, logits: Any) -> Any:
        predicted = ops.sigmoid(logits)
        return -2 * ops.sum(predicted * mask) / (ops.sum(predicted + mask) + 1)

    def batches() -> Any:
        for start in range(0, 2 * len(slices), training.batch_size):  # Keras reads ahead
            batch = np.stack([slices[start + n] for n in range(training.batch_size)]).transpose(0, 2, 3, 1)
            yield batch[..., :1], batch[..., 1:]

    model = architecture.build(network, 1)
    optimiser = (
        keras.optimizers.SGD(training.learning_rate, training.momentum)
        if training.optimiser == "sgd"
        else keras.optimizers.Adam(training.learning_rate)
    )
    model.compile(optimiser, dice_loss)
    timer = keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: clock.end_epoch())
    model.fit(batches(), epochs=training.epochs, steps_per_epoch=training.steps_per_epoch, callbacks=[timer], verbose=0)


if __name__ == "__main__":
    order, clock = json.loads(sys.argv[1]), Clock()
    network, training = Network(**order["settings"]["network"]), Training(**order["settings"]["training"])
    os.environ["KERAS_BACKEND"] = network.backend
    loop = with_keras if "keras" in order["settings"]["engine"] else with_torch
    architecture = import_module(order["settings"]["architecture"])
    loop(architecture, network, training, Slices(order, training, network), clock)
    print(json.dumps({"ready": clock.ready, "ends": clock.ends}))
