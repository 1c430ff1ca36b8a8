"""Named sweeps that go through several selections, since the product of all options would never end."""

from dataclasses import replace
from typing import Any, NamedTuple

from resizecheck.base.errors import UsageError, choose
from resizecheck.cases.dtypes import DTYPES, FLOATS, is_available
from resizecheck.cases.selection import Selection, select


class ProfileStage(NamedTuple):
    selection: Selection
    gradients: bool = False


_SMALL = "1-4,7,13"
# Lengths at whose ties libraries' code paths part.
_TELLING = "1,2,9,22,26,30,41"
_LONG = "1x8000:1x7001,1x16000:1x2,1002x4:1001x4,1x46:1x7,1x2:1x98"
_PROFILES: dict[str, list[dict[str, Any]]] = {
    "wide": [
        {"sizes": "1-32", "channels": 1},
        {"quick": True, "dtypes": DTYPES},
        {"cases": _LONG, "dtypes": ("uint16", "float32", "float64"), "channels": 1},
        {"sizes": _SMALL, "channels": "2,4,5,192"},
        {"sizes": "1-5,9,10,13,32,49", "scales": "usual", "channels": 3},
        {"sizes": _SMALL, "ranks": "1,3", "dtypes": ("uint8", "int16", "float16", "float32"), "channels": 2},
        {"sizes": "1-4,7,13,32", "values": "extreme,nonfinite", "dtypes": FLOATS},
        {"sizes": _SMALL, "layouts": "channels_first,channels_last,channels_between,strided,batch", "channels": "3,5"},
        {"sizes": _TELLING, "layouts": "tall,wide", "dtypes": ("uint8", "float32", "float64"), "channels": 1},
        {"sizes": "2,9", "scales": "1.05,2.4", "layouts": "tall,wide", "channels": 1},
        {"sizes": "real", "channels": 1},
        {"sizes": _TELLING, "dtypes": FLOATS, "channels": 2, "gradients": True},
        {"sizes": "1-4,26,130", "scales": "usual", "dtypes": "float32", "channels": 1, "gradients": True},
        {"sizes": "1-3,7", "ranks": "1,3", "dtypes": "float32", "channels": 1, "gradients": True},
        {"cases": "300x400:224x224,100x90:299x299,2x3:7x4", "layouts": "threads", "channels": 3},
        {"sizes": "empty"},
    ]
}


def stages_of(profile: str, dtypes: tuple[str, ...] | None, channels: tuple[int, ...] | None) -> list[ProfileStage]:
    """The profile's stages, narrowed to these dtypes and channel counts if they are given."""
    found = []
    for options in _PROFILES[choose(profile, _PROFILES, "profile")]:
        given = {name: value for name, value in options.items() if name != "gradients"}
        if isinstance(given.get("dtypes"), tuple):
            given["dtypes"] = list(filter(is_available, given["dtypes"]))
        selection = select(**given)
        kept_dtypes = tuple(each for each in selection.dtypes if dtypes is None or each in dtypes)
        kept_channels = tuple(each for each in selection.channels if channels is None or each in channels)
        if kept_dtypes and kept_channels:
            found.append(
                ProfileStage(replace(selection, dtypes=kept_dtypes, channels=kept_channels), "gradients" in options)
            )
    if not found:
        raise UsageError(f"the profile {profile} has no case with these dtypes and channels. Leave one of them out.")
    return found


def overall(parts: list[ProfileStage]) -> Selection:
    """The dtypes and channel counts of all stages, for results to record."""
    dtypes = tuple(dtype for dtype in DTYPES if any(dtype in stage.selection.dtypes for stage in parts))
    channels = tuple(sorted({count for stage in parts for count in stage.selection.channels}))
    return replace(parts[0].selection, dtypes=dtypes, channels=channels)
