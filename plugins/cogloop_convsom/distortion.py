"""Distorted copies of images, which teach the top map what does not change a class."""

import numpy as np

from cogloop import Array, map_tiles

TILE = 1024


def distorted(images: Array, amount: float, rng: np.random.Generator) -> Array:
    """Each image under an affine map of its own, with its edge pixels carried on outwards.

    Each entry of the matrix is off the identity by up to `amount`, and the middle moves by up to
    that share of its distance from the edge.
    """
    from scipy.ndimage import affine_transform

    middle = (np.array(images.shape[1:3]) - 1) / 2
    matrices = np.eye(2) + rng.uniform(-amount, amount, (len(images), 2, 2))
    offsets = middle * (1 + rng.uniform(-amount, amount, (len(images), 2))) - matrices @ middle
    planes = images.reshape(*images.shape[:3], -1).astype(np.float32, copy=False)
    copies = np.empty_like(planes)

    def work(first: int) -> None:
        for image, channel in np.ndindex(min(TILE, len(images) - first), planes.shape[3]):
            row, plane = first + image, np.s_[first + image, :, :, channel]
            affine_transform(
                planes[plane], matrices[row], offsets[row], None, copies[plane], 1, "nearest"
            )

    list(map_tiles(work, range(0, len(images), TILE)))
    return copies.reshape(images.shape)
