"""Functions that load a framework. Tests run them in one process a backend, as two frameworks never share one."""

import signal
import sys

import numpy as np

from prostaflow.imaging.tasks import task_named
from prostaflow.learning.augmentation import BatchMaker
from prostaflow.learning.checkpoints import Checkpoints
from prostaflow.learning.engine import open_engine
from prostaflow.learning.inference import predict_slices
from prostaflow.learning.loss import segmentation_loss
from prostaflow.learning.schedule import Schedule
from prostaflow.learning.training import train
from prostaflow.study.models import resolve_model


def model_of(recipe, task="gland", regions=(), **settings):
    return resolve_model("m", {"recipe": recipe, **settings}, task_named(task, regions))


def engine_of(model, seed=0):
    return open_engine(model.inference_settings(), channels=1, seed=seed)


def discs(count, side):
    """Noisy images of discs in different places, and their targets."""
    random = np.random.default_rng(0)
    centres = random.uniform(0.35, 0.65, (2, count, 1, 1)) * side
    rows, columns = np.indices((side, side))
    masks = np.hypot(rows - centres[0], columns - centres[1]) < side / 5
    images = masks + random.normal(0, 0.2, masks.shape)
    return images[..., None].astype("f4"), np.stack([masks, np.ones_like(masks)], axis=-1).astype("f4")


def fit(model, steps, count, side, learning_rate=None):
    engine = engine_of(model)
    images, target = discs(count, side)
    before = engine.weights()
    engine.start_training(model.training)
    batch = engine.ops.from_numpy(images), engine.ops.from_numpy(target)
    losses = [float(engine.step(*batch, learning_rate or model.training.learning_rate)) for _ in range(steps)]
    after, probability = engine.weights(), predict_slices(engine, images, side, together=True)
    found, true = probability > 0.5, target[..., 0] > 0
    return {
        "losses": losses,
        "dsc": 2 * (found & true).sum() / (found.sum() + true.sum()),
        "shapes": [array.shape for array in after.values()],
        "unchanged": [name for name in after if after[name].ndim == 4 and np.array_equal(before[name], after[name])],
        "frameworks": [name for name in ("torch", "tensorflow") if sys.modules.get(name)],
    }


def reloaded_predictions(model):
    images, target = discs(2, 32)
    first = engine_of(model)
    first.start_training(model.training)
    first.step(first.ops.from_numpy(images), first.ops.from_numpy(target), 0.01)
    second = engine_of(model, seed=1)
    untrained = second.predict(images)
    second.load(first.weights())
    return first.predict(images), second.predict(images), untrained


def trained(model, checkpoint, sigterm_after=None):
    engine, steps, stack = engine_of(model), [], model.network.stack

    def on_step(done, _):
        steps.append(done)
        if done == sigterm_after:
            signal.raise_signal(signal.SIGTERM)

    batches = BatchMaker(engine.ops, np.concatenate(discs(5, 16), axis=-1), 1, 16, model.augmentation, stack)
    history = train(engine, batches, Schedule(model.training, np.arange(5), 0, stack), Checkpoints(checkpoint), on_step)
    return {"weights": [array.tobytes() for array in engine.weights().values()], "history": history, "steps": steps}


def loss_of(model, logits, target):
    ops = engine_of(model).ops
    tensors = (ops.from_numpy(np.asarray(array, "f4")) for array in (logits, target))
    return float(segmentation_loss(ops, *tensors, model.network, model.training))


def batch_of(model, slices, side, chosen, resident_bytes=2**31, lengths=()):
    ops, stack = engine_of(model).ops, model.network.stack
    maker = BatchMaker(ops, slices, 1, side, model.augmentation, stack, lengths, resident_bytes)
    return [np.asarray(tensor) for tensor in maker.make(np.array(chosen), np.random.default_rng(1))]


def optimised(model, start, gradients, rates):
    """The weights after the given gradients, by the optimiser of the model's framework."""
    engine_of(model)
    if model.framework == "torch":
        import torch

        from prostaflow.learning.torch.engine import make_optimiser

        weights = torch.tensor(start)
        optimiser = make_optimiser([weights], model.training)
        for gradient, rate in zip(gradients, rates, strict=True):
            optimiser.param_groups[0]["lr"], weights.grad = rate, torch.tensor(gradient)
            optimiser.step()
        return weights.numpy()
    import keras

    from prostaflow.learning.keras.optimiser import TorchLikeOptimiser

    weights, optimiser = keras.Variable(start, dtype="float32"), TorchLikeOptimiser(model.training)
    for gradient, rate in zip(gradients, rates, strict=True):
        optimiser.learning_rate = rate
        optimiser.apply([keras.ops.convert_to_tensor(gradient)], [weights])
    return weights.numpy()


def segnet_unpooling(values):
    import torch

    from prostaflow.learning.networks.segnet import unpool

    return unpool(*torch.nn.functional.max_pool2d(torch.tensor(values), 2, return_indices=True)).numpy()


def segnet_sees_positions():
    """Whether the decoder's output depends on the encoder's indices."""
    from unittest.mock import patch

    from prostaflow.learning.networks import segnet

    engine, (images, _) = engine_of(model_of("rundo-segnet", width=4, depth=2, precision="float32")), discs(1, 16)
    real = segnet.unpool
    with patch.object(segnet, "unpool", lambda features, indices: real(features, indices.flip(1))):
        scrambled = engine.predict(images)
    return not np.array_equal(scrambled, engine.predict(images))


def adversarial_game(steps):
    """Against fixed wrong masks: the generator's loss at each step, and its last gradient on those masks."""
    import torch

    from prostaflow.learning.networks.pix2pix import build_discriminator
    from prostaflow.learning.torch.adversary import Adversary

    torch.manual_seed(0)
    discriminator = build_discriminator(model_of("rundo-pix2pix", width=4, discriminator_depth=3).network, 1)
    adversary = Adversary(
        lambda pair: discriminator(pair.permute(0, 3, 1, 2)), torch.optim.Adam(discriminator.parameters(), 0.01)
    )
    images, target = map(torch.tensor, discs(4, 32))
    wrong = (1 - target[..., :1]).requires_grad_()
    losses = [adversary.step(images, wrong, target[..., :1]).item() for _ in range(steps)]
    adversary.step(images, wrong, target[..., :1]).backward()
    return losses, wrong.grad.abs().max().item()


def discriminator_output_shape(model):
    import torch

    from prostaflow.learning.networks.pix2pix import build_discriminator

    return tuple(build_discriminator(model.network, 1)(torch.zeros(2, 2, 256, 256)).shape)


def central_half_of(values):
    engine_of(model_of("znet", width=1, depth=1))
    from prostaflow.learning.networks.znet import central_half

    return np.asarray(central_half(values))


def slices_that_feel_a_change(model, changed):
    engine, images = engine_of(model), discs(12, 16)[0]
    before = engine.predict(images)
    images[changed] *= -1
    return np.flatnonzero((engine.predict(images) != before).any(axis=(1, 2))).tolist()


def orthogonalised(matrix):
    import torch

    from prostaflow.learning.torch import muon

    return muon.orthogonalised(torch.from_numpy(matrix)).numpy()


def batch_normalised(values, is_ours):
    """Outputs and gradients in training, then the weights with the moving statistics."""
    engine_of(model_of("znet", width=1, depth=1, precision="float32"))
    import keras
    import tensorflow as tf

    from prostaflow.learning.networks.keras_layers import BatchNormalisation

    layer, inputs = (
        (BatchNormalisation if is_ours else keras.layers.BatchNormalization)(momentum=0.5),
        tf.constant(values),
    )
    with tf.GradientTape() as tape:
        tape.watch(inputs)
        outputs = layer(inputs, training=True)
        loss = tf.reduce_sum(tf.sin(outputs))
    return [
        np.array(each) for each in (outputs, *tape.gradient(loss, [inputs, *layer.trainable_weights]), *layer.weights)
    ]
