"""`cuebridge evaluate`."""

import json
from argparse import ArgumentParser

from .console import make_console
from .options import add_dataset


def main(command: str, arguments: list[str]) -> None:
    parser = ArgumentParser(
        prog="cuebridge evaluate", description="Score a checkpoint on a dataset."
    )
    add_dataset(parser)
    meaning = "by default the first of val, test and train that has labels"
    parser.add_argument("--split", choices=["train", "val", "test"], help=meaning)
    parser.add_argument("--json", action="store_true", help="print the scores as JSON")
    options = parser.parse_args(arguments)

    from ..core.devices import choose_device
    from ..inference import load_pipeline
    from ..inference.evaluating import evaluate
    from ..networks.base import allow_classes
    from ..reports.evaluation import evaluation_tables
    from ..stages.process import quieten_lightning
    from .readers import dataset_for, recorded_scoring

    quieten_lightning()
    allow_classes(options.allow_class)
    pipeline, device = load_pipeline(options.checkpoint), choose_device(options.accelerator)
    subsets = recorded_scoring(options.checkpoint, "model").get("subsets") or {}
    record = evaluate(pipeline, dataset_for(pipeline, options), options.split, device, subsets)
    if options.json:
        print(json.dumps(record, indent=2))
    else:
        make_console().print(*evaluation_tables(record, pipeline.labels.names))
