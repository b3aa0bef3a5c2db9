import numpy as np
from scipy import ndimage

from prostaflow.imaging.previews import close_ups
from support import volume_of


def test_a_close_up_is_the_square_around_the_mask_as_scipy_samples_it():
    voxels = np.random.default_rng(0).uniform(0, 100, (2, 60, 50))
    mask = np.zeros(voxels.shape, np.uint8)
    mask[1, 20:40, 10:30] = 2
    grey, labels = close_ups(volume_of(voxels, (3, 1, 1)), [mask], np.array([1]), side=60)[:, 0]
    # 30 mm in 60 pixels, around row 29.5 and column 19.5.
    expected = ndimage.affine_transform(voxels[1], np.eye(2) / 2, (14.75, 4.75), (60, 60), order=1)
    assert np.corrcoef(grey.ravel(), expected.ravel())[0, 1] > 0.999
    assert np.array_equal(labels, np.pad(np.full((40, 40), 2), 10))
