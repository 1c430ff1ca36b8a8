"""What comparing two pipelines costs beyond importing their libraries, and how `explain` streams a folder.

Usage: python benchmarks/pipelines.py
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image
from whole_run import measure

from resizecheck.cases.photos import make_photo

EXAMPLE = Path(__file__).parent.parent / "examples/train_and_serve.py"
NAMES = [f"pipeline:{EXAMPLE}:training,input=pil", f"pipeline:{EXAMPLE}:serving,input=bgr"]
VIT = [f"hf:google/vit-base-patch16-224,backend={backend}" for backend in ("pil", "torchvision")]
IMPORT_QWEN = "from transformers import Qwen2VLImageProcessor"
PRINT_RESIDENT = "import psutil; print(psutil.Process().memory_info().rss)"


def seconds_to_run(*arguments):
    started = time.monotonic()
    subprocess.run([sys.executable, *arguments], check=True)
    return time.monotonic() - started


def seconds_for_files(turns=5):
    """What the generated files add to `compare`, as a median. The same pair without them gets the same other cases."""
    names = [f"pipeline:{EXAMPLE.with_name('readers.py')}:{each},input=path" for each in ("training", "serving")]
    without = "import resizecheck.checkers.pipelines.comparing as c; c.usual_files = lambda sides: []; "
    run = f"import resizecheck; resizecheck.compare(*{names})"
    return statistics.median(seconds_to_run("-c", run) - seconds_to_run("-c", without + run) for _ in range(turns))


def main():
    print(f"the generated files add {seconds_for_files():.1f} s to compare (at most 3)")
    for names, imports in ((NAMES, [EXAMPLE]), (VIT, ["-c", "from transformers import ViTImageProcessor"])):
        importing = seconds_to_run(*imports)
        status, seconds, _ = measure(["compare", *names])
        print(f"compare {names[1]}: exit {status}, {seconds:.1f} s, {seconds - importing:.1f} s beyond the imports")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "preprocessor_config.json").write_text('{"image_processor_type": "Qwen2VLImageProcessor"}')
        importing = seconds_to_run("-c", IMPORT_QWEN)
        resident = int(subprocess.check_output([sys.executable, "-c", f"{IMPORT_QWEN}; {PRINT_RESIDENT}"]))
        names = [f"hf:{folder},backend={each}" for each in ("pil", "torchvision")]
        _, seconds, peak = measure(["compare", *names])
        print(
            f"compare Qwen2-VL's back ends: {seconds - importing:.1f} s (at most 20) and "
            f"{(peak - 2 * resident) / 1e9:.2f} GB (at most 2) beyond the imports; {peak / 1e9:.2f} GB with both sides'"
        )
    with tempfile.TemporaryDirectory() as folder:
        photos = Path(folder, "photos")
        photos.mkdir()
        for count in (10, 1000):
            for number in range(count):
                shape = (375 + number % 131, 500 + number % 141)[:: 1 if number % 3 else -1]
                Image.fromarray(make_photo(*shape, number)).save(photos / f"{number}.jpg")
            status, seconds, peak = measure(["explain", str(photos), *NAMES, f"--out={folder}/{count}"])
            print(f"explain on {count:,} photos: exit {status}, {seconds:.0f} s, {peak / 1e9:.2f} GB")


if __name__ == "__main__":
    main()
