"""`cuebridge export`."""

from argparse import ArgumentParser

from ..core.errors import require
from .options import add_allow_class, user_path


def main(command: str, arguments: list[str]) -> None:
    parser = ArgumentParser(
        prog="cuebridge export",
        description="Write one ONNX file that predicts from RGB bytes of any size.",
    )
    add = parser.add_argument
    add("checkpoint", metavar="CHECKPOINT", type=user_path, help="a stage's, or an imported model")
    add("--out", metavar="FILE.onnx", type=user_path, required=True, help="the file to write")
    add("--overwrite", action="store_true", help="replace it if it exists")
    add_allow_class(parser)
    options = parser.parse_args(arguments)
    out = options.out
    require(
        out.suffix.lower() == ".onnx" and not out.is_dir(),
        f"--out is {out}. Name a file such as model.onnx.",
    )
    require(
        options.overwrite or not out.exists(),
        f"{out} exists. Choose another name, or add --overwrite.",
    )

    from ..inference import load_pipeline
    from ..inference.exporting import export_onnx
    from ..networks.base import allow_classes

    allow_classes(options.allow_class)
    agreement = export_onnx(load_pipeline(options.checkpoint), out)
    print(f"Wrote {out}. In a test, ONNX Runtime and PyTorch agree on {agreement:.2%}.")
