"""The methods' sentences on one network: what it was, saw, and how it was trained and used."""

from collections.abc import Iterator

from prostaflow.learning.models import Model
from prostaflow.report.design import NetworkEntry
from prostaflow.report.wording import counted, listed

_NETWORKS = {
    "compact": "a compact U-Net",
    "segnet": "a SegNet",
    "unet": "a U-Net",
    "pix2pix": "a pix2pix network",
    "znet": "a Z-net",
}
_OPTIMISERS = {"sgd": "SGD", "adam": "Adam", "adamw": "AdamW", "muon": "Muon"}
_SCALINGS = {
    "zscore": "z-scored within each scan",
    "unit": "scaled to the range 0 to 1 within each scan",
    "slice_zscore": "z-scored within each slice",
    "local": "scaled by their local mean",
}
_FRAMES = {
    "square": "the central square of each slice, resized to {size} pixels",
    "gland": "the gland's box in each slice, resized to {size} pixels",
    "pad_cut": "each slice, padded or cut to {size} pixels",
    "resize_2d": "each slice, resized to {size} pixels",
    "resize_3d": "slices of the scan resampled to {isotropic_mm:g} mm, resized to {size} pixels",
}


def describe_network(subject: str, entry: NetworkEntry, source: str) -> Iterator[str]:
    """`source` is the mark of its recipe's reference, if it has one."""
    model = entry.model
    yield f"{subject} was {_architecture(model)}{source}."
    yield _inputs(model)
    yield _training(model)
    if changes := _augmentations(model):
        yield f"Training images were augmented by random {listed(changes)}."
    yield _prediction(model)
    if entry.changes:
        yield f"These settings differed from the recipe {model.recipe_name}: {listed(entry.changes)}."


def _architecture(model: Model) -> str:
    network, framework = model.network, "PyTorch" if model.framework == "torch" else "Keras"
    if model.sources.architecture:
        return f"a network of our own ({model.architecture}, in {framework})"
    across = f" and convolutions across {network.stack} slices" if network.stack > 1 else ""
    kind = _NETWORKS.get(model.recipe.architecture, model.recipe.architecture)
    size = f"{network.width} initial feature maps, {counted([network.depth], 'downsampling')}{across}"
    return f"{kind} in {framework} ({size})"


def _inputs(model: Model) -> str:
    preparation = model.preparation
    if preparation.gland_use == "only":
        return "It saw the gland mask and no image."
    images = listed("T2-weighted" if name == "t2" else name.upper() for name in model.channels)
    if preparation.frame != "scan":
        frame = _FRAMES[preparation.frame].format(**vars(preparation))
    elif preparation.fit_to_cohort:
        frame = "whole slices, at a spacing taken from each fold's training cases"
    else:
        frame = f"whole slices, with pixels of {preparation.pixel_mm:g} mm"
    if preparation.neighbours:
        frame += f", together with {counted([preparation.neighbours], 'neighbouring slice')} on either side"
    equalised = "equalised by CLAHE and " if preparation.clahe else ""
    gland = {"blank": ", and set to zero outside the gland", "input": ", and the gland mask was a further input"}
    return (
        f"Of the {images} images, it saw {frame}. Intensities were {equalised}"
        f"{_SCALINGS[preparation.intensity]}{gland.get(preparation.gland_use, '')}."
    )


def _training(model: Model) -> str:
    training, steps = model.training, model.training.steps_per_epoch
    if model.first_weights:
        start = "From the weights of an earlier model"
    elif cohort := model.pretraining.pretrain:
        start = f"After pre-training on the gland in {cohort}"
    else:
        start = "From random weights"
    if training.schedule == "linear":
        schedule = " that fell linearly to zero"
    else:
        drops = [str(epoch) for epoch in training.drop_epochs if epoch < training.epochs]
        schedule = f" that was multiplied by {training.drop_factor:g} after epoch {listed(drops)}" if drops else ""
    terms = [f"our own loss ({model.own_code.loss})"] if model.own_code and model.own_code.loss else ["the Dice loss"]
    if training.cross_entropy and not model.sources.loss:
        terms.append("cross-entropy")
    if model.architecture.endswith(".pix2pix"):
        terms.append("an adversarial loss")
    length = counted([training.epochs * steps], "step") if steps else counted([training.epochs], "epoch")
    decay = f", weight decay {training.weight_decay:g}" if training.weight_decay else ""
    return (
        f"{start}, it was trained for {length} in batches of {training.batch_size} slices to minimise "
        f"{' plus '.join(terms)}, using {_OPTIMISERS[training.optimiser]} (momentum {training.momentum:g}{decay}) "
        f"with a learning rate of {training.learning_rate:g}{schedule}."
    )


def _augmentations(model: Model) -> list[str]:
    chosen = model.augmentation
    changes = {
        "left-right flips": chosen.flip,
        f"rotation (up to {chosen.rotation_deg:g} degrees)": chosen.rotation_deg,
        f"zoom (by up to {chosen.zoom:g})": chosen.zoom > 1,
        "crops": chosen.crop < 1 or chosen.shift or model.preparation.frame == "scan",
        "distortion": chosen.bend or chosen.swell,
        "intensity changes": chosen.bias_field or chosen.coil or chosen.contrast,
        "saturation bands": chosen.saturation_band,
        "noise": chosen.noise,
    }
    return [name for name, is_used in changes.items() if is_used]


def _prediction(model: Model) -> str:
    after = model.postprocessing
    steps = {
        "averaged with those for the mirrored scan": model.augmentation.mirror_at_test,
        f"thresholded at {after.threshold:g}": True,
        "cleared of holes": after.fill_holes,
        "cleared of small components": after.min_gland_fraction,
        "reduced to the likeliest connected gland": after.one_component,
    }
    return f"Its probabilities were {listed(step for step, is_used in steps.items() if is_used)}."
