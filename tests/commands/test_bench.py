"""What `bench` reports. No test depends on how long anything takes."""

import json

import pytest

import resizecheck

pytestmark = pytest.mark.needs("pillow", "opencv")


def test_each_timing_has_its_verdict_and_the_fastest_match_is_named(cli, tmp_path):
    names = ["opencv:linear", "opencv:nearest", "pillow:bicubic"]
    ran = cli("bench", *names, "--against=pillow:bilinear", "--case=20x30:40x50", "--repeats=7", "--out=.")
    timings = resizecheck.load_results(tmp_path).timings
    assert [(each.name, each.verdict, each.repeats, each.threads) for each in timings] == [
        ("pillow:bilinear", "exact", 7, 1),
        ("opencv:linear", "rounding", 7, 1),
        ("opencv:nearest", "convention", 7, 1),
        ("pillow:bicubic", "convention", 7, 1),
    ]
    assert all(each.median > 0 and each.spread >= 0 for each in timings)
    assert f"Fastest that matches: {min(timings[:2], key=lambda each: each.median).name}" in ran.stdout


@pytest.mark.slow
@pytest.mark.needs("torchvision")
def test_decoders_are_timed_with_their_codec_and_a_damaged_file_is_an_error(cli, tmp_path):
    (tmp_path / "bad.jpg").write_bytes(b"\xff\xd8 not much")
    names = ["pillow:nearest", "opencv:nearest_exact", "torchvision:nearest_exact"]
    ran = cli("bench", *names, "--case=3x3:2x2", "--repeats=1", "--decode=png,jpeg", "--decode=bad.jpg", "--json")
    decodes = {(each["name"], each["case"]): each for each in json.loads(ran.stdout)["timings"] if each["codec"]}
    for library in ("pillow", "opencv", "torchvision"):
        assert decodes[library, "png"]["verdict"] == "exact"
        assert ("jpeg" in decodes[library, "jpeg"]["codec"], decodes[library, "jpeg"]["median"] > 0) == (True, True)
        assert (decodes[library, "bad.jpg"]["verdict"] in ("error", "bug"), decodes[library, "bad.jpg"]["median"]) == (
            True,
            None,
        )
