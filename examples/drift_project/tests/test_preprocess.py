from preprocess import for_serving, for_training

from resizecheck import assert_same_resize

PHOTOS = {"cases": ["480x640:224x224", "100x75:224x224"], "dtypes": "uint8", "channels": 3}


def test_training_input_has_not_drifted(resize_pin):
    resize_pin(for_training, **PHOTOS)


def test_serving_matches_training():
    assert_same_resize(for_serving, for_training, allow="rounding", **PHOTOS)
