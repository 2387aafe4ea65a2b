"""Our SIFT, against OpenCV's."""

import cv2
import numpy as np
import pytest

from objnet_rs import _core, scenes


@pytest.mark.parametrize("seed", range(3))
def test_blobs_and_their_descriptors_are_opencvs(seed):
    grey = cv2.cvtColor(scenes.clutter(seed).pictures[0], cv2.COLOR_RGB2GRAY)[:301, :403]
    regions, ours = _core.blobs(_core.Workers(2), grey)
    keypoints, theirs = cv2.SIFT.create(enable_precise_upscale=False).detectAndCompute(grey, None)
    poses = np.array([(k.pt[0] - 0.25, k.pt[1] - 0.25, k.size, k.angle / 20) for k in keypoints])
    turns = np.degrees(np.arctan2(regions[:, 1, 0], regions[:, 0, 0])) % 360
    own = np.column_stack([regions[:, :, 2], np.hypot(*regions[:, :, 0].T) / 2, turns / 20])
    distances = np.linalg.norm(poses[:, None] - own, axis=2)
    is_found = distances.min(axis=1) < 0.5
    assert is_found.mean() > 0.8
    assert len(ours) == pytest.approx(len(theirs), rel=0.15)
    a, b = (
        rows / np.linalg.norm(rows, axis=1, keepdims=True)
        for rows in (theirs, ours[distances.argmin(axis=1)])
    )
    assert np.median((a * b).sum(axis=1)[is_found]) > 0.98
