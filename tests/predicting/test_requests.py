"""Finding the scans in a case table or a folder tree."""

import shutil

import pytest

from prostaflow.errors import UserError
from prostaflow.imaging.channels import Part
from prostaflow.imaging.formats.nifti import write_nifti
from prostaflow.imaging.formats.phantom_files import write_dicom
from prostaflow.imaging.phantoms import make_phantom
from prostaflow.predicting.requests import Request, requests_below, requests_in_table


def in_table(folder, text, needs_gland=False, channels=()):
    (folder / "cases.csv").write_text(text)
    return requests_in_table(Request(folder / "cases.csv"), needs_gland, channels)


def test_a_tables_masks_are_given_only_to_a_model_that_needs_the_gland(tmp_path):
    text = "Case;Image;Mask;Series\na/b;scans\\t2;m.nii;3\n"
    (alone,), (given,) = (in_table(tmp_path, text, needs_gland) for needs_gland in (False, True))
    assert (alone.name, alone.scan, alone.series, alone.gland) == ("a%2Fb", tmp_path / "scans/t2", "3", None)
    assert given.gland == tmp_path / "m.nii"


def test_a_channel_is_a_column_or_a_series_beside_the_t2(tmp_path):
    own, beside = in_table(tmp_path, "case,image,adc,adc_series\na,a,adc.nii,\nb,b,,7\n", channels=["adc"])
    assert own.channels == {"adc": (tmp_path / "adc.nii", Part())}
    assert beside.channels == {"adc": (tmp_path / "b", Part("7"))}


def test_one_channel_file_is_not_given_to_two_scans(tmp_path):
    with pytest.raises(UserError, match=r"line 3: its adc .* is also that of case 'a'"):
        in_table(tmp_path, "case,image,adc\na,a,adc.nii\nb,b,adc.nii\n", channels=["adc"])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("", "lists no case"),
        ("a,t2.nii,\n", "line 2: it has no `gland`"),
        ("a,t2.nii,m.nii\nb,./t2.nii,m.nii\n", "line 3: its image is also that of case 'a'"),
    ],
)
def test_a_bad_table_is_refused_by_line(tmp_path, rows, message):
    with pytest.raises(UserError, match=message):
        in_table(tmp_path, f"case,image,gland\n{rows}", needs_gland=True)


def test_a_tree_gives_each_t2_and_no_mask_or_other_contrast(tmp_path):
    image, zones = make_phantom("a", 0)
    for patient in ("p1", "p2"):
        (tmp_path / patient).mkdir()
    write_dicom(image, tmp_path / "p1/series")
    assert list(requests_below(Request(tmp_path / "p1"))) == [Request(tmp_path / "p1")]
    write_nifti(image, tmp_path / "p2/t2.nii.gz")
    write_nifti(zones, tmp_path / "p2/zones.nii.gz")
    shutil.copy(tmp_path / "p2/t2.nii.gz", tmp_path / "p2/adc.nii.gz")
    (tmp_path / "p2/cut.nii").write_bytes(b"cut short")
    unreadable, *scans = requests_below(Request(tmp_path))
    assert "p2/cut.nii" in unreadable
    assert set(scans) == {Request(tmp_path / "p1/series"), Request(tmp_path / "p2/t2.nii.gz")}
