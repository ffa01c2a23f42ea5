"""What the command line and the runner take by themselves, on small and large datasets."""

import tempfile
from pathlib import Path

import numpy as np
from timing import command, machine

from cuebridge.datamodules.formats.files import write_png


def write_dataset(folder: Path, files: int) -> None:
    rng = np.random.default_rng(0)
    for index in range(files // 2):
        write_png(
            folder / f"images/{index}.png", rng.integers(256, size=(32, 48, 3), dtype=np.uint8)
        )
        write_png(folder / f"masks/{index}.png", rng.integers(2, size=(32, 48), dtype=np.uint8))


def report(title: str, folder: Path, *arguments: str) -> None:
    took, peak = command(folder, *arguments)
    print(f"{title}: {took:.2f} s, {peak:.0f} MiB", flush=True)


def main() -> None:
    print(machine())
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        report("--help", folder, "--help")
        report("smoke, which is nearly all overhead", folder, "run", "smoke")
        report("smoke, reused", folder, "run", "smoke")
        for files in (2_500, 25_000):
            write_dataset(folder / f"data/{files}", files)
            entry = f"{{class_path: Folder, root: '{files}', classes: [a, b]}}"
            run = ["run", "smoke", "stage_a", f"--datasets.source={entry}", "--classes=[a, b]"]
            run += [f"--datasets.target={entry}"]
            report(f"stage a on {files} files", folder, *run)
            report(f"stage a on {files} files, reused", folder, *run)


if __name__ == "__main__":
    main()
