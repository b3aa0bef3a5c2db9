import json

import nibabel
import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from scipy.spatial.transform import Rotation

from probes import model_of
from prostaflow.cli.channel_options import parse_channels
from prostaflow.errors import UserError
from prostaflow.imaging.channels import WHOLE, Part, read_channel, require_covered
from prostaflow.imaging.formats.nifti import write_nifti
from prostaflow.imaging.formats.phantom_files import write_dicom
from prostaflow.imaging.mask_files import Scan
from prostaflow.imaging.phantoms import make_adc, make_phantom
from prostaflow.imaging.reading import read_volume
from prostaflow.imaging.views import FramedView
from prostaflow.pipeline.loading import load_study
from support import SHARED, needs_real_data, stored_as, volume_of, write_study

T2, ZONES = make_phantom("a", 0)
ADC = make_adc(ZONES, 0)


def placed(folder, channel, name="adc.nii", part=WHOLE):
    (write_nifti if name.endswith(".nii") else write_dicom)(channel, folder / name)
    return read_channel("adc", folder / name, part, Scan(T2, folder / "t2.nii"))


def test_each_voxel_gets_the_value_at_its_position(tmp_path):
    def ramp(volume):
        return np.moveaxis(np.indices(volume.voxels.shape), 0, -1) @ volume.affine[:3, :3].T @ [
            1,
            2,
            3,
        ] + volume.affine[:3, 3] @ [1, 2, 3]

    tilt = Rotation.from_euler("z", 20, degrees=True).as_matrix()
    grid = volume_of(np.zeros((20, 30, 30)), (3, 2, 2), (-20, -40, -30), tilt)
    found = placed(tmp_path, stored_as(grid.holding(ramp(grid).astype("f4")), (1, 2, 0), [0]))
    assert found[5:9, 42:54, 42:54] == pytest.approx(ramp(T2)[5:9, 42:54, 42:54], abs=1e-3)
    assert np.isnan(found[:, 0, 0]).all()


@pytest.mark.parametrize("is_zero_filled", [False, True])
def test_a_channel_that_ends_within_the_gland_is_refused(tmp_path, is_zero_filled):
    require_covered(tmp_path, placed(tmp_path, ADC), ZONES.voxels > 0, "")
    short = ADC.voxels * (np.arange(14) < 7)[:, None, None].astype("i2") if is_zero_filled else ADC.voxels[:7]
    with pytest.raises(UserError, match=r"does not cover \d\d% of the gland"):
        require_covered(tmp_path, placed(tmp_path, ADC.holding(short)), ZONES.voxels > 0, "")


@pytest.mark.parametrize(
    ("channel", "message"),
    [
        (T2, "the T2 itself"),
        (ADC.holding(0 * ADC.voxels), "every voxel is 0"),
        (volume_of(ADC.voxels, origin_mm=(900, 0, 0)), "wholly outside"),
    ],
)
def test_what_is_no_channel_of_this_scan_is_refused(tmp_path, channel, message):
    with pytest.raises(UserError, match=message):
        placed(tmp_path, channel)


@pytest.mark.parametrize("task", ["gland", "zones"])
def test_each_channel_is_scaled_by_itself_and_the_t2_is_as_it_is_alone(tmp_path, task):
    view = FramedView(T2, ZONES.voxels if task == "zones" else None, model_of("compact", task).preparation)
    adc = placed(tmp_path, ADC)
    both, rescaled = (view.inputs([T2.voxels, adc * factor])["image"] for factor in (1, 1e-6))
    assert np.array_equal(both[..., :3], view.inputs()["image"])
    assert np.abs(both - rescaled).max() < 0.01
    assert both[..., 3:].std(dtype="f4") > 0.1


def test_b_values_are_listed_and_chosen_and_another_sitting_is_refused(tmp_path):
    (tmp_path / "dwi").mkdir()
    for b_value in (50, 800):
        write_dicom(ADC.holding(ADC.voxels // (b_value // 50)), tmp_path / str(b_value))
        for path in (tmp_path / str(b_value)).iterdir():
            file = pydicom.dcmread(path)
            file.SeriesInstanceUID, file.SeriesDescription, file.FrameOfReferenceUID = "1.2", "ep2d_diff", "1.3"
            file.SOPInstanceUID = pydicom.uid.generate_uid()
            file.private_block(0x43, "GEMS_PARM_01", create=True).add_new(0x39, "IS", [10**9 + b_value, 8, 0, 0])
            file.save_as(tmp_path / f"dwi/{b_value}{path.name}")
    scan = Scan(T2, tmp_path / "t2.nii")
    write_nifti(T2, scan.path)
    with pytest.raises(UserError, match="holds the b-values 50, 800"):
        read_channel("dwi", tmp_path / "dwi", WHOLE, scan)
    expected = placed(tmp_path, ADC.holding(ADC.voxels // 16))
    assert np.allclose(read_channel("dwi", tmp_path / "dwi", Part(b_value=800), scan), expected, atol=2, equal_nan=True)
    with pytest.raises(UserError, match="0 of its 1 series seem to be `adc`"):
        read_channel("adc", tmp_path / "dwi", Part(b_value=800), scan)
    write_dicom(T2, tmp_path / "t2")
    with pytest.raises(UserError, match="another examination"):
        read_channel("dwi", tmp_path / "dwi", Part(b_value=800), Scan(T2, tmp_path / "t2"))


@pytest.mark.parametrize("layout", ["decathlon", "nnunet"])
def test_a_layout_brings_its_channels_by_name(tmp_path, monkeypatch, layout):
    monkeypatch.chdir(tmp_path)
    for part in ("imagesTr", "labelsTr"):
        (tmp_path / part).mkdir()
    (tmp_path / "dataset.json").write_text(json.dumps({"modality": {0: "ADC", 1: "T2"}, "labels": {1: "PZ", 2: "TZ"}}))
    for case in "ab":
        write_nifti(ZONES, tmp_path / f"labelsTr/{case}.nii")
        names = [tmp_path / f"imagesTr/{case}_000{number}.nii" for number in range(2)]
        for name, volume in zip(names, (T2.holding(ZONES.voxels.astype("i2")), T2), strict=True):
            write_nifti(volume, name)
        if layout == "decathlon":
            nibabel.concat_images(list(map(str, names))).to_filename(tmp_path / f"imagesTr/{case}.nii")
            list(map(type(tmp_path).unlink, names))
    keys = {
        "cohorts": {"ours": {"layout": layout, "path": "."}},
        "models": {"m": {"recipe": "compact", "channels": ["T2", "ADC"]}},
    }
    given = load_study(write_study(tmp_path, **keys)).cases[0].channels["adc"]
    found = read_channel("adc", tmp_path / given.path, given.part, Scan(T2, tmp_path / "t2.nii"))
    assert found == pytest.approx(ZONES.voxels, abs=0.01)


def test_with_gives_each_scan_its_own_path_and_all_one_choice():
    first, second = parse_channels(["dwi=a=1", "DWI=b", "dwi.b_value=800"], scans=2)
    assert [(str(path), part.b_value) for path, part in (first["dwi"], second["dwi"])] == [("a=1", 800), ("b", 800)]
    with pytest.raises(UserError, match="for each of the 2 scans"):
        parse_channels(["adc=a"], scans=2)


@needs_real_data
def test_prostatex_is_placed_as_itk_places_it():
    (t2,), diffusion = SHARED.glob("data/prostatex/*0000/*/4.*"), SHARED / "data/prostatex-diffusion/ProstateX-0000"
    scan = Scan(read_volume(t2), t2)
    gland = read_volume(SHARED / "data/prostatex/ProstateX-0000_zones.nii.gz").on_grid_of(scan.volume).voxels > 0
    adc, fixed = (
        sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(path)))
        for path in (*diffusion.glob("7.*"), t2)
    )
    expected = sitk.GetArrayFromImage(sitk.Resample(adc, fixed, outputPixelType=sitk.sitkFloat32))
    found = read_channel("adc", diffusion, WHOLE, scan)
    require_covered(diffusion, found, gland, "")
    assert np.abs(found - expected)[gland].max() < 2
    with pytest.raises(UserError, match="holds the b-values 50, 400, 800"):
        read_channel("dwi", diffusion, WHOLE, scan)
    signals = [read_channel("dwi", diffusion, Part(b_value=b), scan)[gland] for b in (50, 800)]
    assert np.median(np.log(signals[0] / signals[1]) / 750 * 1e6) == pytest.approx(np.median(found[gland]), rel=0.1)
