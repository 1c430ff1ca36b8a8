"""Pipelines that take frames of video."""

import cv2
import numpy as np


def resized(rgb):
    return (cv2.resize(rgb, (128, 96)).astype(np.float32) / 255).transpose(2, 0, 1)


def nv12(frame):
    return resized(cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_NV12))


def nv21(frame):
    return resized(cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_NV21))


def i420(frame):
    return resized(cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_I420))


def by_pyav(frame, format="yuv420p", **settings):
    import av

    return resized(av.VideoFrame.from_ndarray(frame, format=format).reformat(format="rgb24", **settings).to_ndarray())


def by_hand(frame, red=0.299, blue=0.114, is_full=False, kernel=cv2.INTER_NEAREST):
    """For NV12."""
    height, width = len(frame) * 2 // 3, frame.shape[1]
    chroma = frame[height:].reshape(height // 2, width // 2, 2).astype(np.float32) - 128
    u, v = cv2.resize(chroma, (width, height), interpolation=kernel).transpose(2, 0, 1) * (1 if is_full else 255 / 224)
    y = frame[:height].astype(np.float32)
    y = y if is_full else (y - 16) * (255 / 219)
    r, b = y + 2 * (1 - red) * v, y + 2 * (1 - blue) * u
    return resized(np.dstack([r, (y - red * r - blue * b) / (1 - red - blue), b]).round().clip(0, 255).astype(np.uint8))
