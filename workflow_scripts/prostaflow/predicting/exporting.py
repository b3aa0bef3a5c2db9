"""Trained models to a folder of ONNX graphs, each checked against its framework."""

import os
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from prostaflow.engine.workers import spread
from prostaflow.errors import UserError
from prostaflow.imaging.phantoms import make_phantom
from prostaflow.imaging.tasks import Task
from prostaflow.imaging.views import view_of
from prostaflow.learning.inference import predict_arrays
from prostaflow.learning.model_folder import SavedNetwork
from prostaflow.learning.models import Description
from prostaflow.learning.onnx.converting import to_graph
from prostaflow.learning.onnx.running import RUNTIME, Session, switch_telemetry_off
from prostaflow.learning.worker import Worker
from prostaflow.predicting.exported import graph_file, write_index
from prostaflow.predicting.trained import load_models, load_weights

# Probabilities come in half precision.
_RELATIVE_TOLERANCE, _ABSOLUTE_TOLERANCE = 0.01, 1e-4


def export_models(source: Path, out: Path, trust_code: bool, cores: int) -> None:
    """`out` appears only once all of them have passed."""
    if os.path.lexists(out):
        raise UserError(f"{out} exists. Name a new folder.")
    folds = [list(model.values()) for model in load_models(source, trust_code)]
    descriptions = [list(map(_without_code, networks)) for networks in folds]
    switch_telemetry_off()
    os.environ |= {"CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"}
    out.absolute().parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".exporting-", dir=out.absolute().parent) as scratch:
        (draft := Path(scratch, "model")).mkdir()
        jobs = [
            (network, graph_file(draft, fold, network.description.task))
            for fold, networks in enumerate(folds)
            for network in networks
        ]
        spread(_export, jobs, cores)
        write_index(draft, descriptions)
        draft.rename(out)


def _without_code(network: SavedNetwork) -> Description:
    return replace(_description(network), own_code=None)


def _description(network: SavedNetwork) -> Description:
    if network.backend == RUNTIME:
        raise UserError(f"{network.weights.parent} is exported already. Copy the folder.")
    if not isinstance(network.description, Description):
        raise UserError("nnU-Net's models cannot be exported, as nnU-Net prepares their scans. Use them as they are.")
    return network.description


def _export(job: tuple[SavedNetwork, Path]) -> None:
    network, file = job
    model, weights, framework = _description(network), load_weights(network), Worker(network.backend)
    model = replace(model, network=replace(model.network, precision="float32"))
    scans = [_prepared_phantom(model, network.task, scanner) for scanner in "ab"]
    expected = [framework.predict(str(network.weights), model, weights, scan) for scan in scans]
    remedy = "Use the model's own folder, or change the layer at fault."
    try:
        graph = to_graph(model, weights)
        session = Session(graph)
        found = [predict_arrays(session, scan, model) for scan in scans]
    except Exception as error:  # the exporter and the runtime have many kinds
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise UserError(f"{network.weights} cannot be written as ONNX: {cause} {remedy}") from error
    for ours, theirs in zip(found, expected, strict=True):
        if not np.allclose(ours.astype(float), theirs, _RELATIVE_TOLERANCE, _ABSOLUTE_TOLERANCE):
            raise UserError(
                f"{network.weights}: as ONNX, its probabilities differ from {network.backend}'s by up to "
                f"{np.abs(ours - theirs).max():.2g}. {remedy}"
            )
    file.write_bytes(graph)


def _prepared_phantom(model: Description, task: Task, scanner: str) -> dict[str, np.ndarray]:
    """The two scanners' phantoms differ in size along each axis."""
    image, zones = make_phantom(scanner, 0)
    view = view_of(image, zones.voxels if task.is_given_gland else None, model.preparation)
    return view.inputs([np.roll(image.voxels, shift, axis=2) for shift in range(len(model.channels))])
