"""Time of a training iteration: stage b on a CPU, or on a GPU all of the papers' networks.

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
from timing import machine, seconds, synchronise

from cuebridge import lightning_modules as modules
from cuebridge import networks
from cuebridge.callbacks import Compile
from cuebridge.core.devices import choose_device, fastest_precision
from cuebridge.core.geometry import Geometry
from cuebridge.core.labels import LabelSpace
from cuebridge.datamodules import Augmentation, Stream, StreamsDataModule
from cuebridge.datamodules.formats import StreetWorld
from cuebridge.datamodules.outliers import OutlierDataModule, WorldObjects
from cuebridge.stages.process import keep_freed_memory, quieten_lightning

DEVICE = choose_device()
ON_GPU = DEVICE.type == "cuda"
WARM_UP = 12 if ON_GPU else 2
LABELS = LabelSpace(list(StreetWorld.palette))
COMMON = {"labels": LABELS, "geometry": Geometry()}


class Case(NamedTuple):
    name: str
    module: Callable[[Case], modules.TrainingModule]
    size: tuple[int, int]
    batch: int
    generator: tuple[int, int] = (64, 9)
    """The CycleGAN's width and blocks."""
    iterations: int = 20


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int

    def __str__(self) -> str:
        return f"{1000 * self.seconds:.1f} ms" + f", {self.peak_bytes / 2**30:.1f} GiB" * ON_GPU


def segmenter(architecture: str = "deeplabv3", encoder: str = "resnet101") -> networks.Network:
    return networks.Segmenter(len(LABELS), architecture, encoder)


def supervised(network: Callable[[], networks.Network]) -> Callable[[Case], modules.TrainingModule]:
    return lambda _: modules.SupervisedModule(network(), **COMMON)


def translating(cls: type[modules.CycleGANModule]) -> Callable[[Case], modules.TrainingModule]:
    def build(case: Case) -> modules.TrainingModule:
        discriminator = networks.Discriminator(case.generator[0])
        cyclegan = networks.CycleGAN(networks.Generator(*case.generator), discriminator)
        return cls(cyclegan=cyclegan, expert=segmenter(), **COMMON)

    return build


def fusion() -> networks.Network:
    return networks.LateFusion({name: segmenter(encoder="resnet18") for name in ("a", "b")})


def ladder(case: Case) -> modules.TrainingModule:
    return modules.LadderModule(network=networks.Ladder(len(LABELS), pretrained=False), **COMMON)


def two_heads(case: Case) -> modules.TrainingModule:
    network = networks.OpenSetSegmenter(ladder(case).pipeline.network, joint=True, widths=None)
    return modules.OutlierModule(network=network, **COMMON)


CPU_CASES = [
    Case("stage b", translating(modules.CycleGANModule), (96, 128), 1, (16, 4), 60),
    Case("stage b", translating(modules.CycleGANModule), (96, 128), 1, (64, 9), 6),
    Case("stage b", translating(modules.CycleGANModule), (180, 236), 2, (32, 6), 3),
]
GPU_CASES = [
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


_ALSO_COMPILED = ("stage a", "stage b", "two heads")


class Stopwatch(Callback):
    def on_train_batch_start(self, trainer, module, batch, index):
        if index in (WARM_UP, trainer.max_steps - 1):
            synchronise()
            self.started, self.stopped = getattr(self, "stopped", 0), time.perf_counter()


def ours(case: Case, precision: str, cache: str, *callbacks: Callback) -> float:
    module = case.module(case)
    names = ["source", "target"] if isinstance(module, modules.CycleGANModule) else ["labelled"]
    serve = StreamsDataModule
    if isinstance(module, modules.OutlierModule):
        serve = functools.partial(OutlierDataModule, {"a": WorldObjects(count=8, size=(360, 480))})
    data = serve(
        labels=LABELS,
        datasets={
            "target": StreetWorld("simulator", 2, 0, 0, (512, 1024) if ON_GPU else (180, 240))
        },
        streams=dict.fromkeys(names, Stream("target")),
        batch_size=case.batch,
        augmentation=Augmentation(case.size),
        cache_dir=cache,
    )
    data.check_files([])
    watch, quiet = Stopwatch(), ["checkpointing", "progress_bar", "model_summary"]
    Trainer(
        max_steps=WARM_UP + case.iterations + 1,
        devices=1,
        precision=precision,
        callbacks=[watch, *callbacks],
        logger=False,
        limit_val_batches=0,
        **{f"enable_{name}": False for name in quiet},
    ).fit(module, data)
    return (watch.stopped - watch.started) / case.iterations


def plain_loop(case: Case) -> float:
    """The same network in eager float32, with one cross entropy."""
    network = case.module(case).pipeline.network.train()
    network.to(DEVICE, memory_format=torch.contiguous_format)
    forward = (
        network.open_logits if isinstance(network, networks.OpenSetSegmenter) else network.model
    )
    optimiser = torch.optim.Adam(network.parameters())
    images = torch.rand(case.batch, 3, *case.size, device=DEVICE)
    labels = torch.randint(len(LABELS), (case.batch, *case.size), device=DEVICE)

    def step() -> None:
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(forward(images), labels).backward()
        optimiser.step()

    return _per_step(step, case)


def reference_cyclegan(case: Case) -> float:
    from models import networks as theirs
    from models.cycle_gan_model import CycleGANModel

    width, blocks = case.generator
    # Without these, the peer builds its later, antialiased networks.
    norm, plain = theirs.get_norm_layer("instance"), {"no_antialias": True}
    generator = functools.partial(theirs.ResnetGenerator, n_blocks=blocks, no_antialias_up=True)
    theirs.define_G = lambda *_, **__: generator(3, 3, width, norm, **plain).to(DEVICE)
    discriminator = functools.partial(theirs.NLayerDiscriminator, 3, width, 3, norm, **plain)
    theirs.define_D = lambda *_, **__: discriminator().to(DEVICE)

    class Options(argparse.Namespace):
        def __getattr__(self, name: str) -> str:
            return ""  # the rest only goes to the two functions above

    losses = {"lambda_identity": 0.5, "lambda_A": 10, "lambda_B": 10, "gan_mode": "lsgan"}
    options = Options(
        gpu_ids=[0] * ON_GPU, isTrain=True, pool_size=50, lr=2e-4, beta1=0.5, **losses
    )
    model = CycleGANModel(options)
    source, target = torch.rand(2, case.batch, 3, *case.size, device=DEVICE) * 2 - 1
    model.set_input({"A": source, "B": target, "A_paths": "", "B_paths": ""})
    return _per_step(model.optimize_parameters, case)


def _per_step(step: Callable[[], None], case: Case) -> float:
    count = -(-case.iterations // 3)
    return seconds(lambda: [step() for _ in range(count)]) / count


def cost(measure: Callable[..., float], *arguments: object) -> Cost:
    gc.collect()
    if not ON_GPU:
        return Cost(measure(*arguments), 0)
    torch.cuda.reset_peak_memory_stats()
    took = measure(*arguments)
    torch.backends.cudnn.benchmark = False  # the peer turns it on for itself
    return Cost(took, torch.cuda.max_memory_allocated())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    meaning = "a checkout of taesungp/contrastive-unpaired-translation"
    parser.add_argument("--peer", type=Path, help=meaning)
    peer = parser.parse_args().peer
    sys.path += [str(peer)] if peer else []
    baselines = dict.fromkeys(["stage a", "two heads"], plain_loop) | (
        {"stage b": reference_cyclegan} if peer else {}
    )
    precisions = sorted({"32-true", fastest_precision()})
    quieten_lightning()
    keep_freed_memory()
    print(machine())
    with tempfile.TemporaryDirectory() as cache:
        for case in GPU_CASES if ON_GPU else CPU_CASES:
            costs = {name: cost(ours, case, name, cache) for name in precisions}
            cells = [f"{name}: {value}" for name, value in costs.items()]
            if ON_GPU and case.name in _ALSO_COMPILED:
                cells += [f"compiled: {cost(ours, case, precisions[-1], cache, Compile())}"]
                torch.compiler.reset()
            if baseline := baselines.get(case.name):
                theirs = cost(baseline, case)
                ratio = theirs.seconds / costs[precisions[-1]].seconds
                cells += [f"{baseline.__name__}: {theirs}", f"ratio {ratio:.2f}"]
            title = f"{case.name}, {case.batch} x {case.size[1]}x{case.size[0]}"
            form = f", width and blocks {case.generator}" * (not ON_GPU)
            print(title + form, *cells, sep=" | ", flush=True)
    if not ON_GPU:
        print("Training at the papers' sizes: not measured, for want of a GPU.")


if __name__ == "__main__":
    main()
