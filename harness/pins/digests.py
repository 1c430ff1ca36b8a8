"""Digests of outputs, and how few bits of them are enough to find the ones that changed.

A pin keeps the low bits of each case's digest, as many as its size allows, and two exact sums for each
group of cases. The sums notice any change, and place it if it is the only one in its group.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Image, Indices, Mask
from resizecheck.cases import Case
from resizecheck.judge.judgement import Failure
from resizecheck.runner.calling import Calls
from resizecheck.runner.job import Job
from resizecheck.runner.processes import Processes

PRIME = 2**31 - 1
GROUP = 512
WIDTHS = (24, 16, 12, 8, 6, 4, 3, 2, 1)


def digests_on(processes: Processes, job: Job, cases: Sequence[Case]) -> dict[tuple[int, str], list[int]]:
    """A worker's task: the digest of each output, by subject and dtype."""
    digests = defaultdict(list)
    for image, outputs in Calls(processes, job).outputs(cases):
        for number, (_, outcome) in enumerate(outputs):
            digests[number, image.dtype].append(digest_of(outcome))
    return digests


def digest_of(outcome: Image | Failure) -> int:
    """A hash of the outcome. The wording of an error, the sign of zero and the bits of a NaN are no part of it."""
    if isinstance(outcome, Failure):
        content = outcome.verdict.encode()
    else:
        if outcome.dtype.kind == "V":  # bfloat16, which float32 holds exactly
            return (digest_of(outcome.astype(np.float32)) + 1) % PRIME
        if outcome.dtype.kind == "f":
            outcome = np.where(outcome == outcome, outcome + 0, outcome.dtype.type("nan"))
        little = outcome.astype(outcome.dtype.newbyteorder("<"), copy=False)
        content = f"{little.dtype.str}{little.shape}".encode() + little.tobytes()
    return int.from_bytes(blake2b(content, digest_size=8).digest(), "big") % PRIME


class Changes(NamedTuple):
    suspect: Mask
    """The cases of groups in which something changed."""
    certain: Mask


@dataclass(frozen=True)
class Digests:
    width: int
    low_bits: bytes
    sums: bytes

    @classmethod
    def of(cls, digests: Indices, width: int) -> "Digests":
        bits = (digests[:, None] >> np.arange(width)) & 1
        return cls(width, np.packbits(bits.astype(np.uint8)).tobytes(), _sums(digests).astype(">u4").tobytes())

    def fits(self, count: int) -> bool:
        return (len(self.low_bits), len(self.sums)) == (-(-count * self.width // 8), -(-count // GROUP) * 8)

    def changes(self, digests: Indices) -> Changes:
        bits = np.unpackbits(np.frombuffer(self.low_bits, np.uint8), count=len(digests) * self.width)
        pinned = bits.reshape(len(digests), self.width).astype(np.int64) @ (1 << np.arange(self.width))
        certain = pinned != digests % (1 << self.width)
        suspect = np.zeros(len(digests), bool)
        moved = (_sums(digests) - np.frombuffer(self.sums, ">u4").reshape(-1, 2)) % PRIME
        for group in np.flatnonzero(moved.any(axis=1)):
            plain, weighted = map(int, moved[group])
            members = range(len(digests))[group * GROUP : (group + 1) * GROUP]
            place = weighted * pow(plain, -1, PRIME) % PRIME - 1 if plain else -1
            if 0 <= place < len(members):
                certain[members[place]] = True
            else:
                suspect[members.start : members.stop] = True
        return Changes(suspect | certain, certain)


def _sums(digests: Indices) -> Indices:
    groups = np.pad(digests, (0, -len(digests) % GROUP)).reshape(-1, GROUP)
    sums: Indices = np.stack([groups.sum(axis=1), groups @ np.arange(1, GROUP + 1)], axis=1) % PRIME
    return sums
