"""The code for a GPU, run without one. As in `probes`, each runs in the process of its backend."""

import sys
from collections import Counter
from unittest.mock import patch

import numpy as np

from prostaflow.learning.augmentation import BatchMaker
from prostaflow.learning.engine import open_engine
from prostaflow.learning.inference import predict_slices
from prostaflow.learning.schedule import Schedule
from support import SHARED


def ready_to_step(model, resident_bytes=2**31):
    channels, side, stack = 1 + 2 * model.preparation.neighbours, model.training_side, model.network.stack
    engine = open_engine(model.inference_settings(), channels)
    slices = np.ones((16, model.preparation.size, model.preparation.size, channels + 2), "f2")
    batches = BatchMaker(engine.ops, slices, channels, side, model.augmentation, stack, (), resident_bytes)
    schedule = Schedule(model.training, np.arange(16), 0, stack)
    engine.start_training(model.training)
    return engine, lambda: batches.make(schedule.slices(0), schedule.augmentation_random(0))


def on_a_stand_in_gpu(model, resident_bytes):
    """Steps, saves, resumes and predicts on PyTorch's meta device. Gives a later step's counts, before and after."""
    sys.path.append(str(SHARED))
    from stand_in_gpu import stand_in_gpu

    def counted_step(engine, batch):
        engine.step(*batch(), 0.01)
        counts.clear()
        engine.step(*batch(), 0.01)
        return Counter(counts)

    with (
        stand_in_gpu() as counts,
        # A build with CUDA would ask its driver for pinned memory, and for a stream.
        patch("torch.backends.cuda.is_built", lambda: False),
        patch("torch.accelerator.current_accelerator", lambda **_: None),
    ):
        engine, batch = ready_to_step(model, resident_bytes)
        first = counted_step(engine, batch)
        resumed, batch = ready_to_step(model, resident_bytes)
        resumed.restore(engine.state())
        later = counted_step(resumed, batch)
        resumed.load(engine.weights())
        images = np.zeros((8, *batch()[0].shape[1:]), "f4")
        return engine.device.name, first, later, predict_slices(resumed, images, None, together=True).shape


def orthogonalised_alone_and_together(shapes):
    import torch

    from prostaflow.learning.torch.muon import orthogonalised, orthogonalised_together

    matrices = [torch.randn(shape, generator=torch.Generator().manual_seed(0)) for shape in shapes]
    together = orthogonalised_together(matrices, torch.float32)
    return [(orthogonalised(matrix).numpy(), other.numpy()) for matrix, other in zip(matrices, together, strict=True)]


def tensorflows_step(model):
    """Of a batch's making and of the update: each op's count, the ops with no GPU kernel, and the loss's type."""
    from prostaflow.learning import devices

    with patch.object(devices, "_cpu_has_bfloat16", lambda: True):  # the types that a recent GPU is given
        engine, batch = ready_to_step(model)
    import tensorflow as tf
    from tensorflow.python.framework.kernels import get_registered_kernels_for_op

    def has_gpu_kernel(op):
        def fits(constraint):
            return op.get_attr(constraint.name) in list(constraint.allowed_values.list.type)

        kernels = get_registered_kernels_for_op(op.type).kernel
        return any(kernel.device_type in ("GPU", "DEFAULT") and all(map(fits, kernel.constraint)) for kernel in kernels)

    step = tf.function(lambda: engine._update_on_tensorflow(*batch(), tf.constant(0.01)), autograph=False)
    ops = step.get_concrete_function().graph.get_operations()
    # TensorFlow's int32 kernels for a GPU work in the host's memory.
    on_host = [
        op
        for op in ops
        if op.type != "Const" and any(out.dtype == tf.int32 and out.shape.rank > 2 for out in op.outputs)
    ]
    return (
        Counter(op.type for op in ops),
        {op.type for op in ops if not has_gpu_kernel(op)},
        [op.type for op in on_host],
    )


def loss_stays_on_the_device(model):
    import tensorflow as tf

    engine, batch = ready_to_step(model)
    return tf.is_tensor(engine.step(*batch(), 0.01))
