from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest

import probes
from probes import model_of
from prostaflow.errors import UserError
from prostaflow.learning.checkpoints import Checkpoints
from prostaflow.learning.inference import predict_slices
from prostaflow.learning.progress import Progress
from prostaflow.learning.schedule import Schedule
from prostaflow.learning.training import train


def train_with_losses(losses):
    training = model_of("rundo-unet", epochs=2, steps_per_epoch=2, drop_epochs=[1]).training
    engine, batches = Mock(step=Mock(side_effect=losses)), Mock(make=Mock(return_value=(None, None)))
    checkpoints = Checkpoints(Path("never written"))
    return train(engine, batches, Schedule(training, np.arange(9), 0), checkpoints, lambda *_: None)


def test_each_epoch_has_its_steps_mean_loss():
    assert train_with_losses([4, 2, 1, 0]) == [3, 0.5]


def test_a_loss_that_is_not_a_number_stops_training():
    with pytest.raises(UserError, match="nan in epoch 2"):
        train_with_losses([4, 2, float("nan"), 0])


def test_eta_leaves_out_the_slow_first_step(capsys):
    progress = Progress(101, clock=iter([0, 60, 70]).__next__)
    progress(1, None)
    progress(11, -0.5)
    assert capsys.readouterr().out == "  step 11 of 101, loss -0.5000, ETA 0:01:30\n"


def test_prediction_fills_only_the_central_crop():
    inputs = np.random.default_rng(0).random((11, 8, 8, 1), "f4")
    expected = np.pad(inputs[:, 2:6, 2:6, 0], [(0, 0), (2, 2), (2, 2)])
    assert np.array_equal(predict_slices(SimpleNamespace(predict=lambda batch: batch[..., :1]), inputs, 4), expected)


@pytest.mark.parametrize(
    ("recipe", "settings"),
    [
        ("compact", {"stack": 2}),
        ("rundo-segnet", {}),
        ("rundo-pix2pix", {"discriminator_depth": 2}),
        ("rundo-pix2pix", {"discriminator_depth": 2, "width": 32}),  # which may train in another layout
        ("rundo-unet", {}),
        ("znet", {}),
        ("znet", {"backend": "torch"}),
    ],
)
def test_a_training_stopped_by_sigterm_resumes_to_the_same_weights(with_model, tmp_path, recipe, settings):
    settings = {"width": 4} | settings
    model = model_of(recipe, depth=2, epochs=3, steps_per_epoch=3, drop_epochs=[2], batch_size=2, **settings)
    unbroken = with_model(probes.trained, model, tmp_path / "unbroken")
    with pytest.raises(UserError, match="stopped after step 4"):
        with_model(probes.trained, model, tmp_path / "broken", sigterm_after=3)
    resumed = with_model(probes.trained, model, tmp_path / "broken")
    assert resumed == unbroken | {"steps": [5, 6, 7, 8, 9]}


def test_a_damaged_checkpoint_is_never_loaded(tmp_path):
    checkpoints = Checkpoints(tmp_path / "checkpoint")
    checkpoints.save({"weights": np.arange(3)})
    assert checkpoints.load()["weights"].tolist() == [0, 1, 2]
    (tmp_path / "checkpoint").write_bytes((tmp_path / "checkpoint").read_bytes()[:-1] + b"x")
    assert checkpoints.load() is None
