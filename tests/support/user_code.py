"""Classes of the kind that a user plugs in by `class_path`."""

import os
import signal
import time
from pathlib import Path

import torch
from lightning import Callback
from lightning.pytorch.loggers.logger import DummyLogger
from scipy import ndimage
from torch import nn

from cuebridge.lightning_modules import Strategy
from cuebridge.stages import Job, Product, Stage, WaitingForLabels


class SmallSegmenter(nn.Module):
    """Answers at half the resolution, in a dictionary, as torchvision's models might."""

    def __init__(self, outputs: int):
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(3, 8, 3, 2, 1), nn.BatchNorm2d(8), nn.ReLU(), nn.Conv2d(8, outputs, 1)
        )

    def forward(self, images):
        return {"out": self.layers(images)}


class RankReport(Callback):
    """Saves each rank's first gradients and last weights under `reports/`."""

    def on_before_optimizer_step(self, trainer, pl_module, optimizer):
        if trainer.global_step == 0:
            parameters = pl_module.named_parameters()
            self.gradients = {key: p.grad.clone() for key, p in parameters if p.grad is not None}

    def on_train_end(self, trainer, pl_module):
        name = f"{type(pl_module).__name__}-{trainer.global_rank}of{trainer.world_size}.pt"
        Path("reports").mkdir(exist_ok=True)
        torch.save(
            {"gradients": self.gradients, "weights": pl_module.state_dict()}, f"reports/{name}"
        )


class Mishap(Callback):
    """Does what the variable MISHAP says, such as `SIGTERM 2`, on the last rank."""

    def on_train_batch_start(self, trainer, pl_module, batch, batch_idx):
        with Path("iterations.txt").open("a") as file:
            print(batch_idx, file=file)
        time.sleep(float(os.environ.get("SLOW_STEP", "0")))
        what, _, when = os.environ.get("MISHAP", "").partition(" ")
        if what and batch_idx == int(when) and trainer.global_rank == trainer.world_size - 1:
            if what == "raise":
                raise RuntimeError("a bug in the user's callback")
            if what == "NaN":
                batch["target"].images.fill_(float("nan"))
            elif what == "hang":  # after asking the runner to stop
                os.kill(int(os.environ["RUNNER"]), signal.SIGTERM)
                time.sleep(1000)
            else:
                os.kill(os.getpid(), signal.Signals[what])


class StoppingLog(DummyLogger):
    """Stops a run if the variable MISHAP is set. Unlike a callback, it is in no stage's key."""

    def log_metrics(self, metrics, step=None):
        if "MISHAP" in os.environ:
            os.kill(os.getpid(), signal.SIGTERM)


class Write(Job):
    verb, outputs = "write", ("table.txt", "images")

    def __init__(self, text, reads=None):
        self.text, self.reads = text, reads

    def identity(self):
        return self.text, self.reads and self.reads.known_digest()

    def run(self, folder, launch):
        (folder / "table.txt").write_text(self.text)
        (folder / "images").mkdir()
        (folder / "images" / "0.txt").write_text(self.text)


class Derive(Stage):
    """Makes a dataset and a table."""

    def __init__(self, text: str, upstream: str | None = None):
        self.text, self.upstream = text, upstream

    def build(self, work):
        output = work.do(Write(self.text, self.upstream and work.need(self.upstream).dataset))
        return Product(dataset=output / "images", table=output / "table.txt")


class FanOut(Stage):
    def __init__(self, seeds: list[int]):
        self.seeds = seeds

    def build(self, work):
        for seed in self.seeds:
            work.member(f"seed{seed}", Derive(f"seed {seed}", "derive"))
        return Product()


class Episodes(Stage):
    """Each episode asks for the label that the last result names, and waits until it is there."""

    def __init__(self, count: int):
        self.count = count

    def build(self, work):
        query = "first"
        for episode in range(self.count):
            wanted = Path(work.member(f"episode{episode}", Derive(query)).table.read_text())
            if not wanted.exists():
                raise WaitingForLabels(f"Put a label into the file {wanted}.")
            query = wanted.read_text()
        return Product(metrics={"target/val/accuracy": 1.0})


class ByTexture(nn.Module):
    """Knows a class by how strongly neighbouring pixels differ, whatever its colour or outline."""

    def forward(self, images):
        steps = nn.functional.pad(images[:, 1:2].diff(dim=3).abs() * 255, (0, 1))
        return -(steps - torch.tensor([10, 50, 120]).view(3, 1, 1)).abs()


class ByOutline(nn.Module):
    """Calls whatever is not black ground, disc or bar, by its size and thickness alone."""

    def forward(self, images):
        parts, count = ndimage.label(images[0].amax(0).numpy() > 0.1)
        answer = torch.zeros(parts.shape, dtype=torch.int64)
        for part in (parts == number for number in range(1, min(count, 5) + 1)):
            is_thin = ndimage.distance_transform_edt(part).max() < 3
            answer[part] = 2 if is_thin else int(part.mean() < 0.1)
        return nn.functional.one_hot(answer, 3).permute(2, 0, 1)[None].float()


class ByPlace(nn.Module):
    """Never looks at the image."""

    def forward(self, images):
        logits = torch.zeros_like(images)
        logits[:, 1, :, 42:], logits[:, 2, 38:] = 1, 2
        return logits


class CountTrainings(Callback):
    def on_fit_start(self, trainer, module):
        with Path("trainings.txt").open("a") as file:
            file.write(f"{type(module).__name__}\n")


class Tied(Strategy):
    def uncertainty(self, probabilities):
        return torch.ones_like(probabilities[:, 0])


class Brightest(Tied):
    def __init__(self, channel: int = 0):
        self.channel = channel

    def describe(self, images, probabilities):
        return images.mean((2, 3))

    def choose(self, pool, count, rng):
        return (-pool.features[:, self.channel]).argsort()[:count]


class Repeating(Tied):
    needs_model = False

    def choose(self, pool, count, rng):
        return [0] * count
