"""Frames of video. Y is the brightness. U and V, the *chroma*, hold the colour at half the height and width."""

from enum import auto
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Floats, Image
from resizecheck.base.words import Word


class Matrix(Word):
    BT601, BT709, BT2020, ANALOGUE = auto(), auto(), auto(), auto()


MATRIX_NAMES = {
    Matrix.BT601: "BT.601",
    Matrix.BT709: "BT.709",
    Matrix.BT2020: "BT.2020",
    Matrix.ANALOGUE: "analogue television's YUV",
}
_RED_AND_BLUE = {Matrix.BT709: (0.2126, 0.0722), Matrix.BT2020: (0.2627, 0.0593)}


class Coding(NamedTuple):
    """How colours are written as Y, U and V."""

    matrix: Matrix = Matrix.BT601
    is_full: bool = False
    """Y runs from 0 to 255, and not from 16 to 235."""
    is_swapped: bool = False
    """V comes before U."""

    @property
    def zero(self) -> Floats:
        return np.array([0.0 if self.is_full else 16, 128, 128])

    @property
    def from_rgb(self) -> Floats:
        """The matrix that gives Y, U and V less their `zero`."""
        red, blue = _RED_AND_BLUE.get(self.matrix, (0.299, 0.114))
        luma = np.array([red, 1 - red - blue, blue])
        scales = (0.492, 0.877) if self.matrix is Matrix.ANALOGUE else (0.5 / (1 - blue), 0.5 / (1 - red))
        rows = np.array([luma, scales[0] * ([0, 0, 1] - luma), scales[1] * ([1, 0, 0] - luma)])
        rows *= 1 if self.is_full else np.array([[219], [224], [224]]) / 255
        return rows[[0, 2, 1] if self.is_swapped else [0, 1, 2]]


CODINGS = {
    f"{matrix}{'-full' * is_full}": Coding(matrix, is_full) for matrix in list(Matrix)[:3] for is_full in (False, True)
}
"""By the word that `frames=` takes."""


class Planes(NamedTuple):
    y: Image
    u: Image
    v: Image

    def as_nv12(self) -> Image:
        return np.vstack([self.y, np.dstack([self.u, self.v]).reshape(len(self.u), -1)])

    def as_i420(self) -> Image:
        return np.concatenate([each.ravel() for each in self]).reshape(-1, self.y.shape[1])


def encoded(planes: Image, coding: Coding) -> Planes:
    """From planes of red, green and blue with an even height and width. Integers keep it the same on every machine."""
    weights = np.rint(coding.from_rgb * 2**14).astype(np.int32)
    blocks = sum(planes[:, row::2, column::2].astype(np.int32) for row in (0, 1) for column in (0, 1))

    def plane(number: int, colours: Image, shift: int) -> Image:
        total = np.full(colours.shape[1:], int(coding.zero[number] * 2 + 1) << shift - 1, np.int32)
        for weight, colour in zip(weights[number], colours, strict=True):
            total += np.multiply(colour, weight, dtype=np.int32)
        return np.asarray((total >> shift).clip(0, 255), np.uint8)

    return Planes(plane(0, planes, 14), plane(1, np.asarray(blocks), 16), plane(2, np.asarray(blocks), 16))


def even(shape: tuple[int, int]) -> tuple[int, int]:
    """The next shape that a frame can have."""
    return shape[0] + shape[0] % 2, shape[1] + shape[1] % 2
