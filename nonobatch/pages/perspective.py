"""Undo rotation and perspective. A grid's lines form two families that each meet in a vanishing point;
a homography that sends both points to infinity makes the lines level, upright and evenly spaced.
"""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_FAMILY_SPREAD = np.radians(25)
_TOLERANCE = 0.015  # the sine of the angle by which a segment may miss its vanishing point
_TRIALS = 200
_MOST_SEGMENTS = 3000


def find_straightening(gray: Array) -> Array | None:
    """The homography from the image to a straight view of like scale, or None if there are too few lines."""
    found = cv2.createLineSegmentDetector().detect(gray)[0]
    if found is None:
        return None
    centre, unit = np.array(gray.shape[::-1]) / 2, max(gray.shape)
    ends = (found.reshape(-1, 2, 2) - centre) / unit
    lengths = np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1)
    longest = np.argsort(-lengths)[:_MOST_SEGMENTS]
    ends, lengths = ends[longest], lengths[longest]
    angles = np.arctan2(*(ends[:, 1] - ends[:, 0]).T[::-1])
    tilt = np.angle(np.sum(lengths * np.exp(4j * angles))) / 4  # four times over, the families coincide

    axes = []
    for direction in (tilt, tilt + np.pi / 2):
        family = np.abs(np.sin(angles - direction)) < np.sin(_FAMILY_SPREAD)
        if family.sum() < 2:
            return None
        point = _vanishing_point(ends[family], lengths[family])
        along = point[:2] @ (np.cos(direction), np.sin(direction))
        if abs(along) < abs(point[2]) * 0.75:  # so near that the horizon would cross the picture
            return None
        axes.append(point * np.sign(along) / np.linalg.norm(point[:2]))
    to_units = np.array([[1, 0, -centre[0]], [0, 1, -centre[1]], [0, 0, unit]]) / unit
    return np.asarray(
        np.diag([unit, unit, 1]) @ np.linalg.pinv(np.column_stack([*axes, (0, 0, 1)])) @ to_units
    )


def project(homography: Array, points: Array) -> Array:
    """The (x, y) points, in an array of any shape, mapped through the homography."""
    mapped = cv2.perspectiveTransform(np.asarray(points, float).reshape(-1, 1, 2), homography)
    return mapped.reshape(np.shape(points))


def rectangle(width: float, height: float) -> Array:
    """Corners clockwise from the top left."""
    return np.array([(0, 0), (width, 0), (width, height), (0, height)], float)


def _vanishing_point(ends: Array, lengths: Array) -> Array:
    """The homogeneous point that most length of segment aims at: RANSAC, then reweighted least squares."""
    points = np.concatenate([ends, np.ones((len(ends), 2, 1))], axis=2)
    lines = np.cross(points[:, 0], points[:, 1]) / lengths[:, None]
    middles = ends.mean(axis=1)

    def agreement(point: Array) -> Array:
        distances = np.linalg.norm(point[:2] - middles * point[2], axis=1) + 1e-12
        return np.asarray(1 / (1 + (lines @ point / distances / _TOLERANCE) ** 2))

    pairs = np.random.default_rng(0).choice(len(lines), (_TRIALS, 2), p=lengths / lengths.sum())
    trials = np.cross(lines[pairs[:, 0]], lines[pairs[:, 1]])
    best: Array = max(trials, key=lambda point: agreement(point) @ lengths if point.any() else 0)
    for _ in range(8):
        weights = agreement(best) * lengths
        best = np.linalg.eigh((lines.T * weights**2) @ lines)[1][:, 0]
    return best
