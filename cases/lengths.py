"""The lengths of many cases as arrays, since going through cases one by one can take longer than resizing them."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from resizecheck.base.arrays import Indices
from resizecheck.cases.case import Case


def lengths_in(cases: Sequence[Case]) -> tuple[Indices, Indices]:
    """The shapes and the rough sizes of cases of one rank, each with a row for each case."""
    lengths = chain.from_iterable([case.shape + (case.size or case.rough_size) for case in cases])
    table = np.fromiter(lengths, np.int64).reshape(len(cases), 2, -1)
    return table[:, 0], table[:, 1]
