"""Time each command, start-up included, on small and large inputs: python -m benchmarks.commands DATA_DIR"""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ENLARGE = "import sys; from PIL import Image; Image.open(sys.argv[1]).resize((8000, 6000)).save(sys.argv[2])"


def measure(label: str, db: Path, *words: str | Path) -> None:
    """This process imports nothing large, since a child's peak memory starts from its parent's."""
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        command = [sys.executable, "-m", "face_memory.cli", "--db", db, *words]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        seconds, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
        log.seek(0)
        failure = f" exit {process.returncode}: {log.readlines()[-1].strip()}" if process.returncode else ""
    print(f"| {label} | {seconds:.2f} | {cpu:.2f} | {usage.ru_maxrss / 1024:.0f} |{failure}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with pointing04/, lfw/ and clips/")
    data = parser.parse_args().data
    photo = next((data / "pointing04/Person01").glob("*1??+0+0.jpg"))
    regulars, clips = sorted((data / "lfw/regulars").iterdir()), sorted((data / "clips/signer_a").iterdir())
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small, large, huge_photo = folder / "small.db", folder / "large.db", folder / "48.jpg"
        subprocess.run([sys.executable, "-c", ENLARGE, photo, huge_photo], check=True)
        (folder / "strangers").mkdir()
        for stranger in sorted((data / "lfw/strangers").iterdir())[:200]:
            shutil.copy(stranger, folder / "strangers")

        print("| Command | Seconds | CPU seconds | Peak MB |\n| --- | --- | --- | --- |")
        measure("`--help`", small, "--help")
        measure("`models`", small, "models")
        measure("`enroll`, 1 photo", small, "enroll", "Sitter", photo)
        measure("`enroll`, a clip", small, "enroll", "Signer", clips[0])
        measure(f"`enroll --tree`, {len(regulars)} people", large, "enroll", "--tree", data / "lfw/regulars")
        measure("`identify`, 1 photo", small, "identify", photo)
        measure(f"`identify`, 1 photo, {len(regulars)} people", large, "identify", photo)
        measure("`identify`, 48 megapixels", small, "identify", huge_photo)
        measure("`identify`, 200 photos", large, "identify", folder / "strangers")
        measure("`strangers`, 200 photos", large, "strangers", folder / "strangers")
        measure("`watch`, a clip", small, "watch", clips[1])
        measure("`watch --output`, a clip", small, "watch", clips[1], "--output", folder / "seen.mp4")
        for db, size, first, second in [
            (small, 2, "Sitter", "Signer"),
            (large, len(regulars), regulars[0].name, regulars[1].name),
        ]:
            measure(f"`people`, {size} people", db, "people")
            measure(f"`rename`, {size} people", db, "rename", first, "Renamed")
            measure(f"`merge`, {size} people", db, "merge", "Renamed", second)
            measure(f"`forget`, {size} people", db, "forget", second)


if __name__ == "__main__":
    main()
