"""Where a side takes frames of video, both get the same frames. A side that takes RGB gets them converted."""

from collections.abc import Sequence

from resizecheck.cases.yuv import Coding, even
from resizecheck.checkers.pipelines.side import Side
from resizecheck.pipelines.finding.yuv_decoding import found_yuv
from resizecheck.pipelines.steps.yuv import Yuv


def agree_on_frames(sides: Sequence[Side]) -> None:
    """No way to enlarge chroma is the right one, so the conversion for an RGB side does it as the other side does."""
    takers = [side for side in sides if side.pipeline.takes_frames]
    sent = next((side.pipeline.frames for side in takers if side.pipeline.frames), Coding())
    for side in takers:
        found = found_yuv(side.picture_on_frame, side.shape)
        side.yuv, side.is_yuv_known = (found or Yuv()).but(sent=sent), found is not None
    for side in sides if takers else ():
        if not side.pipeline.takes_frames and (other := takers[0].yuv):
            side.yuv = Yuv(sent, other.enlarging, sent=sent)
            side.shape = even(side.shape)
            side.hand(())
