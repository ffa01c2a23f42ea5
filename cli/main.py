"""The `cuebridge` command. Heavy imports wait until a subcommand needs them."""

import argparse
import gc
import sys
from importlib import import_module, metadata
from pathlib import Path

from ..core.errors import explaining_errors

_COMMANDS = {
    "data": ("data", "check a dataset, and list every faulty file"),
    "init": ("init", "write a recipe for your own folders"),
    "run": ("run", "run a recipe's stages, reusing what is finished"),
    "report": ("report", "write a run's report again"),
    "store": ("store", "list the finished work that runs share, or prune it"),
    "predict": ("predict", "predict an image, a folder or a video"),
    "evaluate": ("evaluate", "score a checkpoint on a dataset"),
    "export": ("export", "write a checkpoint as one ONNX file"),
    "sweep": ("sweep", "run a W&B sweep file, with W&B's server or without"),
    "fit": ("lightning", "train from a stage's config.yaml with LightningCLI"),
    "validate": ("lightning", "score a stage on its validation split"),
    "test": ("lightning", "score a stage on its test split"),
    "cues": ("cues", "make a shape or texture dataset from any folder"),
    "audit": ("audit", "find out which cues a trained segmenter relies on"),
    "import": ("import_model", "wrap your own trained model as a checkpoint"),
}


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="cuebridge",
        usage="cuebridge COMMAND [arguments]",
        description=metadata.metadata("cuebridge")["Summary"],
        epilog="commands:\n" + "\n".join(f"  {k:10}{text}" for k, (_, text) in _COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=metadata.version("cuebridge"))
    parser.add_argument("command", choices=_COMMANDS, metavar="COMMAND", help=argparse.SUPPRESS)
    arguments = sys.argv[1:] if arguments is None else arguments
    command = parser.parse_args(arguments[:1] or ["--help"]).command

    gc.set_threshold(50_000)  # importing torch makes a million objects, and no garbage
    # The user's own classes may lie in the current folder. Last, so that they shadow nothing.
    sys.path.append(str(Path.cwd()))
    with explaining_errors():
        try:
            import_module(f".{_COMMANDS[command][0]}", __package__).main(command, arguments[1:])
        except KeyboardInterrupt:
            raise SystemExit(130) from None
