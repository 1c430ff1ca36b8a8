"""Chooses subjects, and what to plant in them. One seed always gives the same."""

import random
from itertools import cycle
from typing import NamedTuple

from mutation.inputs import TAKERS, Taker
from mutation.subjects import (
    ARRANGED,
    CLASSES,
    FAULTS,
    FRAMINGS,
    LIBRARIES,
    OF_ARRANGED,
    OF_PIPELINES_ALONE,
    OUTPUTS,
    RESULTS,
    Fault,
    Subject,
)

_MOST_SUBJECTS = 84  # soon after, the thumbnails would run out of kernels and outputs
_SHARES = {"pillow": (1, 7), "opencv": (1, 26), "torch": (1, 1)}
_ONE_IN_TORCH = 7  # importing it takes as long as a whole comparison
_ARRANGED_AFTER = 28  # subjects
_ARRANGED = [
    Subject("pillow", "BICUBIC", "float32", "patches"),
    Subject("opencv", "INTER_LINEAR", "float32", "tiles"),
    Subject("opencv", "INTER_LINEAR", "bfloat16", "patches"),
    Subject("pillow", "BILINEAR", "float16", "tiles"),
]


class Mutant(NamedTuple):
    subject: Subject | Taker
    fault: Fault | str | None = None
    rewrite: str | None = None

    def __str__(self):
        if isinstance(self.fault, str):
            return f"{self.subject}: {self.fault}"
        change = self.rewrite or f"{self.fault.kind} ({self.fault.amount:.4g}) if {self.fault.condition}"
        return f"{self.subject}: {change}"

    @property
    def source(self):
        return self.subject.source(self.fault, self.rewrite)


def subjects(seed):
    """No two alike. Each framing and each kind of function gets each output in turn, and so with the kernels."""
    chance, framings, seen = random.Random(seed), [*FRAMINGS, None, None], set()
    kernels = {
        (library, is_pipeline): cycle(chance.sample(names, len(names)))
        for library, (_, names) in LIBRARIES.items()
        for is_pipeline in (False, True)
    }
    while len(seen) < _MOST_SUBJECTS:
        framing, output = framings[len(seen) % len(framings)], OUTPUTS[(len(seen) + seed) % len(OUTPUTS)]
        library = "torch" if chance.randrange(_ONE_IN_TORCH) == 0 else chance.choice(["pillow", "opencv"])
        library = "pillow" if framing == "thumbnail" else library
        if (subject := Subject(library, next(kernels[library, bool(framing)]), output, framing)) not in seen:
            seen.add(subject)
            yield subject
            yield from (*_ARRANGED, *TAKERS) if len(seen) == _ARRANGED_AFTER else ()


def share_of(subject):
    """Of the mutants. One that is quicker to check gets more. A taker has a list, and all of that is tried."""
    if isinstance(subject, Taker):
        return 0
    of_pipeline, of_function = _SHARES[subject.library]
    return of_pipeline * (2 if subject.framing in ARRANGED else 1) if subject.framing else of_function


def mutants_of(subject, seed):
    """No two alike. Half of them spell their limit as text, so that reading the code's numbers does not find it."""
    if isinstance(subject, Taker):
        yield from (Mutant(subject, fault) for fault in subject.faults)
        return
    chance = random.Random(f"{seed} {subject}")
    kinds = [kind for kind in FAULTS if subject.framing or kind not in OF_PIPELINES_ALONE]
    kinds = [kind for kind in kinds if subject.is_normalised or kind != "other mean"]
    kinds = [kind for kind in kinds if subject.framing in RESULTS or kind != "other output beside the picture"]
    seen = set()
    kinds = chance.sample(kinds, len(kinds))
    if subject.framing in ARRANGED:  # their own kinds come first
        kinds = [kind for kind in OF_ARRANGED if subject.framing == "tiles" or kind != "other margin"] + kinds
    for kind in cycle(kinds):
        input_class = chance.choice(list(CLASSES))
        condition, limits = chance.choice(CLASSES[input_class])
        limit = chance.choice(["{}", "int('{}')"]).format(chance.choice(limits))
        fault = Fault(kind, chance.choice((FAULTS | OF_ARRANGED)[kind][2]), input_class, condition.replace("N", limit))
        if fault not in seen:
            seen.add(fault)
            yield Mutant(subject, fault)
