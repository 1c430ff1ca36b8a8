"""docs/processors.md."""

import re
from importlib.metadata import version

from processors.trials import CASES

_PAGE = """\
# The two back ends of transformers' processors

Most image processors of transformers have a `pil` and a `torchvision` back end. This is what changes when you move from
the first to the second. `nox -s processors` writes this page.

It is for transformers {transformers}, Pillow {pillow} and torchvision {torchvision}. Each processor is made with its
default arguments, and a model's own settings may give another answer. For yours, run:

```sh
resizecheck compare hf:REPO,backend=pil hf:REPO,backend=torchvision --allow rounding
```

The input sizes are {cases}. Errors are in input levels, 0 to 255.

## Those that differ beyond rounding

Each difference was also found by comparing the two outputs in NumPy. Of two things, that of `pil` is given first.

| Processor | Largest error | What differs |
|---|---|---|
{differing}

Many more differ only in their *pass order*, by up to {pass_order_error:.0f} levels. Both resize one axis after
the other, and clip in between. Since release 13, Pillow takes the height first on some sizes. That shows only where a
cubic or Lanczos kernel overshoots black or white, so those below may have it on other sizes too.
They are: {pass_order}.

## Those that differ by rounding at most

| Largest error | Processors |
|---|---|
{rounding}

## Whose steps are known

`identify` confirms every step of **{confirmed} of the {count}** processors that run on one image, and of
{timm_confirmed} of the {timm_count} distinct evaluation transforms of timm {timm}.
It is also given a page with white margins.

For {measured_count} of those processors no known rule gives a size, a pad or when the thumbnail is left out. That is
measured on each input, and the pixels are predicted from it. They get no fix and no port: {measured}.

| Not confirmed | Why |
|---|---|
{unconfirmed}
"""


def page(processors, transforms, pairs):
    confirmed = [each for each in processors if not (each.obstacle or each.bugs)]
    levels = {}
    for each in sorted(
        (each for each in pairs if not (each.differences or each.faults)), key=lambda each: each.largest
    ):
        size = "none" if not each.largest else "last bits" if each.largest < 0.05 else f"{max(round(each.largest), 1)}"
        levels.setdefault(size, []).append(each.name)
    in_order = [each for each in pairs if each.differences and all("pass order" in e for e in each.differences)]
    others = (each for each in pairs if (each.differences or each.faults) and each not in in_order)
    differing = [(each.name, f"{each.largest:.3g}", "<br>".join(each.differences + each.faults)) for each in others]
    measured = [each.name for each in confirmed if each.measured]
    return _PAGE.format(
        **{name: version(name) for name in ("transformers", "pillow", "torchvision", "timm")},
        cases=CASES.replace(",", ", "),
        pass_order=", ".join(each.name for each in in_order),
        pass_order_error=max((each.largest for each in in_order), default=0),
        differing=_rows(differing),
        rounding=_rows((size, ", ".join(sorted(names))) for size, names in levels.items()),
        confirmed=len(confirmed),
        count=len(processors),
        timm_confirmed=sum(not (each.obstacle or each.bugs) for each in transforms),
        timm_count=len(transforms),
        measured_count=len(measured),
        measured=", ".join(measured),
        unconfirmed=_rows(
            (e.name, re.sub(r",? at \S+\.py:\d+", "", e.obstacle or e.bugs[0]))
            for e in (*processors, *transforms)
            if e.obstacle or e.bugs
        ),
    )


def _rows(rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
