"""What can be measured in bulk. Whatever is not listed, such as a new field or a new word, is left to the judge."""

from collections.abc import Collection

from resizecheck.convention import Arithmetic, Convention
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.resize_weights import FILLING
from resizecheck.reference.grids import GRIDS
from resizecheck.reference.integer_model import IntegerModel

# With any value. Plans take their weights and sizes from the same functions as the judge.
_ANY_VALUE = {
    "kernel", "cubic_coeff_a", "shrink_kernel", "measured", "antialias", "smoothing", "border", "nearest_mode", "ties",
    "size_rule", "smallest_size", "size_type", "recompute_scale", "output",
}  # fmt: skip
# These act on the bound only through `axis_error` and `bound_of_passes`, or on the backward pass alone.
_ANY_ARITHMETIC = {
    "position", "accumulator", "single_pass", "weight_bits", "width_weight_bits", "weight_word", "weight_error",
    "phase_steps", "phase_truncated", "table_steps", "cut_tail", "least_weight", "constants", "pass_rounding",
    "rounding", "lost_levels", "stored_as", "smooths_integers", "gradient_sum",
}  # fmt: skip
_ANY_IN_A_MODEL = {
    "kernel", "taps", "summing", "weight_bits", "fits_16_bits", "order", "cubic_coeff_a", "corners", "blocks", "picks",
}  # fmt: skip


def can_be_planned(convention: Convention, image: InputImage) -> bool:
    """Whether the convention is only weights on each axis and a clipping, as most are."""
    is_filling = convention.border in FILLING
    clips_to_input = convention.clip == "input_range" and not (is_filling or convention.premultiplied)
    is_covered = {
        "grid": convention.grid in GRIDS,
        "unchanged": convention.unchanged in ("resample", "copy_axis", "copy_image"),
        "smoothing_cut": convention.smoothing_cut in ("four_sigma", "two_sigma"),
        "clip": convention.clip in ("none", "between_passes") or clips_to_input,
        "fill": not is_filling,
        "unit_range": image.limits[0] >= 0,
        "premultiplied": not image.premultiplies(convention),
        "arithmetic": _changes_only(convention.arithmetic, _ANY_ARITHMETIC),
    }
    return _changes_only(convention, _ANY_VALUE | {name for name, holds in is_covered.items() if holds})


def can_be_compiled(model: IntegerModel) -> bool:
    """Whether the compiled code has all that this integer model sets. Alpha does not act on a pixel that is picked."""
    is_covered = {"premultiplied": bool(model.picks), "growing": not model.growing or can_be_compiled(model.growing)}
    return _changes_only(model, _ANY_IN_A_MODEL | {name for name, holds in is_covered.items() if holds})


def _changes_only(record: Convention | Arithmetic | IntegerModel, fields: Collection[str]) -> bool:
    """Whether every field of the record but these has its default."""
    defaults = record._field_defaults
    return all(name in fields or value == defaults[name] for name, value in zip(record._fields, record, strict=True))
