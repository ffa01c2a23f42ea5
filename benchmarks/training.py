"""Time and peak memory of a training iteration on a GPU, for the papers' networks and sizes.

Ours run under Lightning's Trainer, with loading and augmentation. The plain loop and the peer are
given batches that lie on the device already.
"""

import argparse
import functools
import gc
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import torch
from lightning import Callback, Trainer
from timing import machine, seconds

from cuebridge import lightning_modules as modules
from cuebridge import networks
from cuebridge.core.geometry import Geometry
from cuebridge.core.labels import LabelSpace
from cuebridge.datamodules import Augmentation, Stream, StreamsDataModule
from cuebridge.datamodules.formats import StreetWorld
from cuebridge.datamodules.outliers import OutlierDataModule, WorldObjects
from cuebridge.stages.process import quieten_lightning

WARM_UP, TIMED = 12, 20
LABELS = LabelSpace(list(StreetWorld.palette))
COMMON = {"labels": LABELS, "geometry": Geometry()}


class Case(NamedTuple):
    name: str
    module: Callable[[], modules.TrainingModule]
    size: tuple[int, int]
    batch: int


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int

    def __str__(self) -> str:
        return f"{1000 * self.seconds:.1f} ms, {self.peak_bytes / 2**30:.1f} GiB"


def segmenter(architecture: str = "deeplabv3", encoder: str = "resnet101") -> networks.Network:
    return networks.Segmenter(len(LABELS), architecture, encoder)


def supervised(network: Callable[[], networks.Network]) -> Callable[[], modules.TrainingModule]:
    return lambda: modules.SupervisedModule(network(), **COMMON)


def translating(cls: type[modules.CycleGANModule]) -> Callable[[], modules.TrainingModule]:
    def build() -> modules.TrainingModule:
        cyclegan = networks.CycleGAN(networks.Generator(), networks.Discriminator())
        return cls(cyclegan=cyclegan, expert=segmenter(), **COMMON)

    return build


def fusion() -> networks.Network:
    return networks.LateFusion({name: segmenter(encoder="resnet18") for name in ("a", "b")})


def ladder() -> modules.TrainingModule:
    return modules.LadderModule(network=networks.Ladder(len(LABELS), pretrained=False), **COMMON)


def two_heads() -> modules.TrainingModule:
    network = networks.OpenSetSegmenter(ladder().pipeline.network, joint=True, widths=None)
    return modules.OutlierModule(network=network, **COMMON)


CASES = [
    Case("stage a", supervised(segmenter), (512, 1024), 2),
    Case("stage b", translating(modules.CycleGANModule), (256, 256), 1),
    Case("stage b", translating(modules.CycleGANModule), (512, 1024), 1),
    Case("stage c", translating(modules.TaskAwareModule), (512, 1024), 1),
    Case("DeepLabV3 expert", supervised(lambda: segmenter(encoder="resnet18")), (512, 512), 8),
    Case("SegFormer expert", supervised(lambda: segmenter("segformer", "mit_b1")), (512, 512), 7),
    Case("colour expert", supervised(lambda: networks.PixelNetwork(len(LABELS))), (512, 512), 8),
    Case("fusion", supervised(fusion), (512, 512), 8),
    Case("ladder", ladder, (384, 384), 32),
    Case("two heads", two_heads, (384, 384), 32),
]


class Stopwatch(Callback):
    def on_train_batch_start(self, trainer, module, batch, index):
        if index in (WARM_UP, WARM_UP + TIMED):
            torch.cuda.synchronize()
            self.started, self.stopped = getattr(self, "stopped", 0), time.perf_counter()


def ours(case: Case, precision: str, cache: str) -> float:
    module = case.module()
    names = ["source", "target"] if isinstance(module, modules.CycleGANModule) else ["labelled"]
    serve = StreamsDataModule
    if isinstance(module, modules.OutlierModule):
        serve = functools.partial(OutlierDataModule, {"a": WorldObjects(count=8, size=(360, 480))})
    data = serve(
        labels=LABELS,
        datasets={"target": StreetWorld("simulator", 2, 0, 0, (512, 1024))},
        streams=dict.fromkeys(names, Stream("target")),
        batch_size=case.batch,
        augmentation=Augmentation(case.size),
        cache_dir=cache,
    )
    data.check_files([])
    watch, quiet = Stopwatch(), ["checkpointing", "progress_bar", "model_summary"]
    Trainer(
        max_steps=WARM_UP + TIMED + 1,
        devices=1,
        precision=precision,
        callbacks=[watch],
        logger=False,
        limit_val_batches=0,
        **{f"enable_{name}": False for name in quiet},
    ).fit(module, data)
    return (watch.stopped - watch.started) / TIMED


def plain_loop(case: Case) -> float:
    """The same network in eager float32 and the default memory layout."""
    network = case.module().pipeline.network.model.to("cuda", memory_format=torch.contiguous_format)
    optimiser = torch.optim.Adam(network.parameters())
    images = torch.rand(case.batch, 3, *case.size, device="cuda")
    labels = torch.randint(len(LABELS), (case.batch, *case.size), device="cuda")

    def step() -> None:
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(network(images), labels).backward()
        optimiser.step()

    return _per_step(step)


def reference_cyclegan(case: Case) -> float:
    from models import networks as theirs
    from models.cycle_gan_model import CycleGANModel

    # Without these, the peer builds its later, antialiased networks.
    norm, plain = theirs.get_norm_layer("instance"), {"no_antialias": True}
    generator = functools.partial(theirs.ResnetGenerator, n_blocks=9, no_antialias_up=True)
    theirs.define_G = lambda *_, **__: generator(3, 3, 64, norm, **plain).cuda()
    theirs.define_D = lambda *_, **__: theirs.NLayerDiscriminator(3, 64, 3, norm, **plain).cuda()

    class Options(argparse.Namespace):
        def __getattr__(self, name: str) -> str:
            return ""  # the rest only goes to the two functions above

    losses = {"lambda_identity": 0.5, "lambda_A": 10, "lambda_B": 10, "gan_mode": "lsgan"}
    options = Options(gpu_ids=[0], isTrain=True, pool_size=50, lr=2e-4, beta1=0.5, **losses)
    model = CycleGANModel(options)
    source, target = torch.rand(2, case.batch, 3, *case.size, device="cuda") * 2 - 1
    model.set_input({"A": source, "B": target, "A_paths": "", "B_paths": ""})
    return _per_step(model.optimize_parameters)


def _per_step(step: Callable[[], None]) -> float:
    return seconds(lambda: [step() for _ in range(TIMED // 2)], repeats=2) / (TIMED // 2)


def cost(measure: Callable[..., float], *arguments: object) -> Cost:
    gc.collect()
    torch.backends.cudnn.benchmark = False  # the peer turns it on for itself
    torch.cuda.reset_peak_memory_stats()
    return Cost(measure(*arguments), torch.cuda.max_memory_allocated())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    meaning = "a checkout of taesungp/contrastive-unpaired-translation"
    parser.add_argument("--peer", type=Path, help=meaning)
    peer = parser.parse_args().peer
    if not torch.cuda.is_available():
        print("Training at the papers' sizes: not measured, for want of a GPU.")
        return
    sys.path += [str(peer)] if peer else []
    baselines = {"stage a": plain_loop} | ({"stage b": reference_cyclegan} if peer else {})
    quieten_lightning()
    print(machine())
    with tempfile.TemporaryDirectory() as cache:
        for case in CASES:
            costs = {name: cost(ours, case, name, cache) for name in ("32-true", "bf16-mixed")}
            if baseline := baselines.get(case.name):
                costs[baseline.__name__] = cost(baseline, case)
            title = f"{case.name}, {case.batch} x {case.size[1]}x{case.size[0]}"
            print(title, *(f"{name}: {value}" for name, value in costs.items()), sep=" | ")


if __name__ == "__main__":
    main()
