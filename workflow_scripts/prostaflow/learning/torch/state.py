"""PyTorch's networks, optimisers and random state as plain arrays, so that nothing is pickled."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch

Learners = Sequence[tuple[torch.nn.Module, torch.optim.Optimizer]]


def to_arrays(tensors: Mapping[str, torch.Tensor]) -> dict[str, np.ndarray]:
    return {name: tensor.cpu().numpy().copy() for name, tensor in tensors.items()}


def training_state(learners: Learners) -> dict[str, np.ndarray]:
    tensors = {"random/cpu": torch.get_rng_state()}
    if torch.cuda.is_available():
        tensors["random/cuda"] = torch.cuda.get_rng_state()
    for number, (module, optimiser) in enumerate(learners):
        tensors |= {f"{number}/weights/{name}": tensor for name, tensor in module.state_dict().items()}
        for name, parameter in module.named_parameters():
            tensors |= {f"{number}/{name}/{kind}": tensor for kind, tensor in optimiser.state[parameter].items()}
    return to_arrays(tensors)


def restore_training_state(learners: Learners, state: Mapping[str, np.ndarray]) -> None:
    def below(prefix: str) -> dict[str, torch.Tensor]:
        return {
            name.removeprefix(prefix): torch.tensor(array) for name, array in state.items() if name.startswith(prefix)
        }

    random = below("random/")
    torch.set_rng_state(random["cpu"])
    if "cuda" in random and torch.cuda.is_available():
        torch.cuda.set_rng_state(random["cuda"])
    for number, (module, optimiser) in enumerate(learners):
        module.load_state_dict(below(f"{number}/weights/"))
        for name, parameter in module.named_parameters():
            # A fused optimiser needs its moments laid out in memory as the channels-last weights are.
            optimiser.state[parameter] = {
                kind: tensor.to(parameter.device) if kind == "step" else torch.empty_like(parameter).copy_(tensor)
                for kind, tensor in below(f"{number}/{name}/").items()
            }
