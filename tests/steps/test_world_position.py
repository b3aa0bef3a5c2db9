"""A point keeps its place in the patient from any file, through a network's arrays, to the predicted mask."""

from itertools import permutations

import numpy as np
import pytest
import SimpleITK as sitk
from safetensors.numpy import load_file
from scipy.spatial.transform import Rotation

from dicom_builders import write_enhanced
from prostaflow.imaging.formats.itk_formats import write_itk
from prostaflow.imaging.formats.nifti import write_nifti
from prostaflow.imaging.formats.phantom_files import write_dicom
from prostaflow.imaging.settings import Postprocessing
from prostaflow.imaging.tasks import GLAND
from prostaflow.steps import convert, postprocess, prepare
from prostaflow.study.models import resolve_model
from support import stored_as, volume_of

FORMATS = ("dicom", "enhanced", "nii.gz", "mhd", "nrrd")


def write(volume, path, kind, random):
    if kind not in ("dicom", "enhanced"):
        (write_nifti if kind == "nii.gz" else write_itk)(volume, path.with_suffix(f".{kind}"))
        return path.with_suffix(f".{kind}")
    write_dicom(volume, path)
    order = random.permutation(len(volume.voxels))
    if kind == "enhanced":
        write_enhanced(path, path.with_suffix(".dcm"), order)
        return path.with_suffix(".dcm")
    for file, number in zip(sorted(path.iterdir()), order, strict=True):
        file.rename(path / f"IM{number}")
    return path


@pytest.mark.parametrize("seed", range(30))
def test_a_point_keeps_its_world_position(tmp_path, seed):
    random = np.random.default_rng(seed)
    shape = np.array([random.integers(10, 15), *random.integers(44, 60, 2)])
    spacing_mm = np.array([random.uniform(2.2, 4), *random.uniform(0.7, 1.3, 2)])
    rotation = Rotation.from_rotvec(random.uniform(-0.3, 0.3, 3)).as_matrix()
    point = shape // 2 + random.integers(-1, 2, 3) * [2, 7, 7]
    ball = np.linalg.norm((np.moveaxis(np.indices(shape), 0, -1) - point) * spacing_mm, axis=-1) < 7
    grid = volume_of(ball, spacing_mm, random.uniform(-200, 200, 3), rotation)
    inputs = {}
    for role, voxels, kind in (("image", 100 + 900 * ball, FORMATS[seed % 5]), ("mask", ball, FORMATS[seed // 6])):
        order, flips = random.choice(list(permutations(range(3)))), np.flatnonzero(random.integers(2, size=3))
        inputs[role] = write(
            stored_as(grid.holding(voxels.astype(np.int16)), order, flips), tmp_path / role, kind, random
        )
    out = tmp_path / "out"
    out.mkdir()
    convert.run(
        convert.Inputs(**inputs),
        convert.Settings(False, {"gland": [1]}, None, False, "same", "refuse", False, False),
        out,
    )
    model = resolve_model("", {"recipe": ("compact", "rundo-unet")[seed % 2], "intensity": "zscore"}, GLAND)
    scan = out / "image.nii.gz", None, None
    prepare.run(prepare.Inputs(*scan, out / "mask.nii.gz"), prepare.Settings(model.preparation, GLAND.learned), out)
    seen = load_file(out / "inputs.safetensors")["image"]
    seen = seen[..., seen.shape[-1] // 2]
    for probability in (seen > seen.max() / 2, np.load(out / "target.npy")[..., 0]):
        np.save(out / "probability.npy", probability)
        postprocess.run(
            postprocess.Inputs(*scan, out / "probability.npy"),
            postprocess.Settings(model.preparation, Postprocessing(), GLAND),
            out,
        )
        shapes = sitk.LabelShapeStatisticsImageFilter()
        shapes.Execute(sitk.ReadImage(out / "prediction.nii.gz"))
        assert np.linalg.norm(shapes.GetCentroid(1) - (grid.affine @ [*point, 1])[:3]) < 0.3
