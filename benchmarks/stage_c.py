"""How soon a recipe's stage c reaches the validation score at which the thesis's form ends.

Both go on from the same expert and stage b. Ours is run at doubling lengths, each with its whole
schedule, and is timed by the first that is as good. Further arguments go to `cuebridge run`.
"""

import argparse
import json
import tempfile
from pathlib import Path

from timing import command, machine

THESIS = [
    "--stage_c.model={alpha: 0.8, task_scale: 1, class_balance: 0, learning_rate: 2e-4}",
    "--stage_c.model={cycle_weight: 10, identity_weight: 0.5}",
    "--stage_c.data={batch_size: 1, augmentation: {zoom: 1, colour: 0}}",
]


def train(arguments: list[str], iterations: int) -> tuple[float, float]:
    """Seconds and validation mIoU."""
    with tempfile.TemporaryDirectory() as out:
        length = f"--stage_c.trainer={{max_steps: {iterations}, limit_val_batches: 0}}"
        command(Path(), "run", *arguments, "stage_c", length, f"--out={out}")
        entry = json.loads(Path(out, "results.json").read_text())["stages"]["stage_c"]
    return entry["seconds"], 100 * entry["metrics"]["target/val/miou"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recipe", default="demo")
    parser.add_argument("--iterations", type=int, default=2000, help="of the thesis's form")
    options, arguments = parser.parse_known_args()
    print(machine())
    slow, goal = train([options.recipe, *arguments, *THESIS], options.iterations)
    print(
        f"the thesis's form, {options.iterations} iterations: {slow:.0f} s, {goal:.1f}", flush=True
    )
    for iterations in (50, 100, 200, 400, 800, 1600):
        took, score = train([options.recipe, *arguments], iterations)
        print(f"ours, {iterations} iterations: {took:.0f} s, {score:.1f}", flush=True)
        if score >= goal:
            print(f"ratio {slow / took:.1f}")
            return
    print("ours did not reach it")


if __name__ == "__main__":
    main()
