"""A whole pipeline as one ONNX file."""

import json
import logging
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from torch import Tensor, nn

from ..core.errors import UserError, require
from ..core.files import atomic_path
from ..core.geometry import Geometry
from ..core.resizing import resize_images
from ..networks import OpenSetSegmenter, Pipeline

_AXES = {0: "batch", 1: "height", 2: "width"}
_TRACED, _CHECKED = (1101, 1403), ((217, 331), (300, 180), (96, 128))
_AGREEMENT, _ROUNDING = 0.999, 1e-3


class _Deployed(nn.Module):
    """From `(N, H, W, 3)` RGB bytes to the arrays of a `Prediction`."""

    def __init__(self, pipeline: Pipeline) -> None:
        super().__init__()
        self.pipeline = pipeline
        self.outputs = ["mask" if pipeline.labels.task == "segmentation" else "label", "confidence"]
        self.outputs += ["outlier"] * isinstance(pipeline.network, OpenSetSegmenter)

    def forward(self, images: Tensor) -> list[Tensor]:
        answer = self.pipeline.answer(images.permute(0, 3, 1, 2) / 255, confidence=True)
        return [maps for maps in (answer.decision(), *answer[1:]) if maps is not None]


def export_onnx(pipeline: Pipeline, out: Path) -> float:
    """Write the file if ONNX Runtime agrees with PyTorch. Gives the share on which it does."""
    model = _Deployed(pipeline.cpu()).eval()
    program = _traced(model)
    labels = pipeline.labels
    program.model.metadata_props.update(
        classes=json.dumps(labels.names), palette=json.dumps(labels.palette)
    )
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # tracebacks, with the paths of this installation
        # The tracer may give unequal sizes one name, and ONNX Runtime then shares their buffers.
        for value in node.outputs:
            value.shape = value.shape if value.is_graph_output() else None
    with atomic_path(out) as scratch:
        program.save(scratch, external_data=False)
        return _agreement(model, scratch)


def _traced(model: _Deployed) -> torch.onnx.ONNXProgram:
    example = torch.zeros(2, *_frame(model.pipeline.geometry, _TRACED), 3, dtype=torch.uint8)
    free = (dict.fromkeys(_AXES, torch.export.Dim.DYNAMIC),)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    torch.fx.config.do_not_emit_stack_traces = True  # they take a fifth of the time
    try:
        with warnings.catch_warnings(action="ignore"):
            graph = torch.export.export(model, (example,), dynamic_shapes=free, strict=False)
            program = torch.onnx.export(graph, output_names=model.outputs, verbose=False)
    except Exception as error:  # whatever a user's network does that cannot be traced
        cause = str(error).strip().partition("\n")[0]
        raise UserError(
            f"This network cannot be exported for images of any size: {cause}"
        ) from error
    assert program is not None
    for value in (*program.model.graph.inputs, *program.model.graph.outputs):
        assert value.shape is not None
        value.shape = type(value.shape)([_AXES.get(axis, n) for axis, n in enumerate(value.shape)])
    return program


def _agreement(model: _Deployed, path: Path) -> float:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    shares = []
    for images in _test_images(model.pipeline.geometry):
        classes, confidence, *_ = model(images)
        try:
            session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
            theirs = session.run(None, {"images": images.numpy()})
        except Exception as error:  # its errors have no common base
            raise UserError(f"ONNX Runtime cannot run the exported network: {error}") from error
        agrees = theirs[0] == classes.numpy()
        shares.append(float(np.mean(agrees)))
        # A barely trained network has ties, which rounding alone decides.
        may_tie = np.isclose(theirs[1], confidence, atol=_ROUNDING, rtol=0)
        may_tie &= theirs[1] <= 0.5 + _ROUNDING
        require(
            bool(np.mean(agrees | may_tie) >= _AGREEMENT),
            f"On a {images.shape[2]}x{images.shape[1]} image, the exported network agrees with "
            f"PyTorch on only {shares[-1]:.1%}. Does its code branch on the image's size?",
        )
    return min(shares)


def _test_images(geometry: Geometry) -> Iterator[Tensor]:
    """Blotches under noise, in sizes and batches that the tracing has not seen."""
    generator = torch.Generator().manual_seed(0)
    for count, size in enumerate(_CHECKED, start=1):
        size = _frame(geometry, size)
        blotches = resize_images(torch.rand(count, 3, 12, 16, generator=generator), size)
        noise = torch.rand(count, 3, *size, generator=generator)
        yield (215 * blotches + 40 * noise).byte().permute(0, 2, 3, 1).contiguous()


def _frame(geometry: Geometry, size: tuple[int, int]) -> tuple[int, int]:
    """A size that the crop leaves about this much of, and that fits the ignore mask's shape."""
    margins = round(sum(amount for amount in (geometry.crop or {}).values() if amount >= 1))
    height, width = (round(side / min(geometry.scale or 1, 1)) + margins for side in size)
    if geometry.ignore:
        rows, columns = geometry.ignore_size()
        height = max(height, -(-width * rows // columns))
        width = round(height * columns / rows)
    return height, width
