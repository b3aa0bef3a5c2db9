import os
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest

import gpu_probes
from probes import model_of
from prostaflow.errors import UnusableGpuError
from prostaflow.learning import devices
from prostaflow.learning.recipes import RECIPES
from support import write_nvidia_smi

TORCH_RECIPES = [
    (name, task) for name, recipe in RECIPES.items() if recipe.framework == "torch" for task in recipe.tasks
]
CUDA_13 = ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120", "compute_120"]


@pytest.mark.shared
@pytest.mark.parametrize(("recipe", "task"), TORCH_RECIPES)
def test_a_step_on_a_gpu_never_waits_and_launches_few_kernels(with_model, recipe, task):
    model = model_of(recipe, task, ["pz"] if task == "regions" else [], width=4)
    resident_bytes = 0 if task == "zones" else 2**31
    device, first, resumed, shape = with_model(gpu_probes.on_a_stand_in_gpu, model, resident_bytes)
    assert (device, first["waits"], resumed) == ("stand-in", 0, first)
    assert 100 < first["kernels"] <= 400
    assert shape == (8, model.training_side, model.training_side)


def test_muons_padded_batch_gives_each_matrix_its_own_update(on_backend):
    for alone, together in on_backend(
        "torch", gpu_probes.orthogonalised_alone_and_together, [(4, 36), (8, 6), (16, 72)]
    ):
        assert np.allclose(alone, together, atol=1e-4)


@pytest.mark.parametrize("recipe", [name for name, recipe in RECIPES.items() if recipe.framework == "keras"])
def test_each_op_of_a_tensorflow_step_has_a_gpu_kernel_and_each_weight_one_update(with_model, recipe):
    model = model_of(recipe, width=16, size=64, depth=2)
    counts, without_kernel, on_host = with_model(gpu_probes.tensorflows_step, model)
    assert (without_kernel, on_host) == (set(), [])
    assert counts["ResourceApplyAdam"] + counts["ResourceApplyMomentum"] > counts["Conv2DBackpropFilter"] > 10
    assert counts["Sqrt"] + counts["AssignSubVariableOp"] == 1


def test_a_tensorflow_step_does_not_read_its_loss(with_model):
    assert with_model(gpu_probes.loss_stays_on_the_device, model_of("znet", width=2, size=32, depth=2))


@pytest.fixture
def device_with(monkeypatch, tmp_path):
    """The device that a stand-in for a framework's build finds on a machine with this GPU."""

    def set_up(gpu, backend="torch", cuda="13.0", is_available=True, **variables):
        capability = tuple(map(int, str(gpu[1]).split("."))) if gpu else None
        framework = Mock(version=SimpleNamespace(cuda=cuda), **{"config.list_physical_devices.return_value": []})
        framework.cuda = Mock(
            is_available=lambda: is_available,
            get_device_capability=lambda: capability,
            get_arch_list=lambda: CUDA_13,
            get_device_name=lambda: gpu[0],
        )
        framework.devices.return_value = [SimpleNamespace(platform="cpu")]
        monkeypatch.setattr(os, "environ", {"PATH": write_nvidia_smi(tmp_path, *filter(None, [gpu]))} | variables)
        monkeypatch.setenv("PATH", os.environ["PATH"])
        return devices.set_up_device(model_of("znet", backend=backend).network, framework), framework

    return set_up


@pytest.mark.parametrize(
    ("gpu", "build", "remedy"),
    [
        (("Tesla V100", 7.0, "580.65", 32000), {}, "CUDA 13.0. .* needs its cu126 build"),
        (("A100", 8.0, "550.54", 80000), {"is_available": False}, "driver 550.54 needs its cu126 build"),
        (("A100", 8.0, "580.65", 80000), {"is_available": False, "cuda": None}, "CPU alone.* needs its cu130 build"),
        (("B200", 10.0, "570.1", 80000), {"is_available": False}, "driver 580 or later"),
        (("A100", 8.0, "470.1", 80000), {"is_available": False}, "too old"),
        (("A100", 8.0, "580.65", 80000), {"backend": "tensorflow"}, "prostaflow install tensorflow"),
    ],
)
def test_a_gpu_that_the_build_cannot_use_is_named_with_the_remedy(device_with, capsys, gpu, build, remedy):
    device, _ = device_with(gpu, **build)
    assert device.name == "cpu"
    assert f"Warning: running on the CPU, as {device.unused_gpu}" in capsys.readouterr().err
    with pytest.raises(UnusableGpuError, match=f"cannot use the {gpu[0]}.*{remedy}"):
        device_with(gpu, **build, PROSTAFLOW_MUST_USE_GPU="1")
    if build:
        assert device_with(gpu, **build, CUDA_VISIBLE_DEVICES="")[0].unused_gpu is None


def test_a_large_gpu_holds_a_large_training_set(device_with):
    device, _ = device_with(("H100", 9.0, "580.65", 81000))
    assert (device.name, device.precision, device.data_bytes // 2**30) == ("H100", "bfloat16", 26)


def test_jax_is_deterministic_beside_a_users_flags_and_its_float32_is_float32(device_with):
    _, jax = device_with(None, backend="jax", XLA_FLAGS="--xla_dump_to=here")
    assert os.environ["XLA_FLAGS"] == "--xla_dump_to=here --xla_gpu_deterministic_ops=true"
    jax.config.update.assert_called_with("jax_default_matmul_precision", "highest")
