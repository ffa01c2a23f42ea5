"""An mIoU update on the CPU, beside torchmetrics' `JaccardIndex`, in 19 classes with 10% void."""

import torch
from timing import machine, seconds
from torchmetrics import JaccardIndex

from cuebridge.core.label_spaces import SPACES
from cuebridge.core.labels import IGNORE, LabelSpace
from cuebridge.lightning_modules.metrics import ConfusionMatrix, class_scores
from cuebridge.stages.process import keep_freed_memory

LABELS = LabelSpace(SPACES["cityscapes19"])


def measure(height: int, width: int) -> str:
    predictions, truth = torch.randint(len(LABELS), (2, 1, height, width))
    truth[torch.rand(truth.shape) < 0.1] = IGNORE
    ours, as_bytes = ConfusionMatrix(LABELS), truth.byte()
    peer = JaccardIndex("multiclass", num_classes=len(LABELS), ignore_index=IGNORE)
    own = seconds(lambda: ours.update(predictions, as_bytes), repeats=15)
    theirs = seconds(lambda: peer.update(predictions, truth), repeats=15)
    error = abs(class_scores(ours.compute(), LABELS)["miou"] - float(peer.compute()))
    return (
        f"{1000 * own:.2f} ms, peer {1000 * theirs:.1f} ms, ratio {theirs / own:.1f}, "
        f"mIoU differs by {error:.0e}"
    )


def main() -> None:
    print(machine())
    keep_freed_memory()
    for height, width in ((360, 480), (1024, 2048)):
        print(f"{width}x{height}: {measure(height, width)}")


if __name__ == "__main__":
    main()
