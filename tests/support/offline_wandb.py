"""Reading what W&B's offline mode writes, and starting trials through its own agent."""

import json
import os
import queue
import struct
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from wandb.proto.wandb_internal_pb2 import Record
from wandb.wandb_agent import Agent

OFFLINE = {"WANDB_MODE": "offline", "WANDB_ERROR_REPORTING": "false"}
_BLOCK, _HEADER = 32768, 7


def _records(path):
    """The file is a LevelDB log of protobuf messages."""
    data, at, pending = path.read_bytes(), _HEADER, b""
    while at + _HEADER <= len(data):
        if (left := -at % _BLOCK) and left < _HEADER:
            at += left
            continue
        _, length, kind = struct.unpack_from("<IHB", data, at)
        pending += data[at + _HEADER : at + _HEADER + length]
        at += _HEADER + length
        if kind in (1, 4):
            yield Record.FromString(pending)
            pending = b""


def _items(items):
    return {item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in items}


def offline_runs(folder):
    """Each run under `folder`, by its job type and name."""
    runs = []
    for path in sorted(Path(folder).glob("wandb/offline-run-*/*.wandb")):
        run = SimpleNamespace(config={}, summary={}, history=[], artifacts=[], files=path.parent)
        for record in _records(path):
            kind = record.WhichOneof("record_type")
            if kind == "run":
                run.about = record.run
                run.config |= _items(record.run.config.update)
            elif kind in ("config", "summary"):
                getattr(run, kind).update(_items(getattr(record, kind).update))
            elif kind == "history":
                run.history.append(_items(record.history.item))
            elif kind == "artifact":
                run.artifacts.append(record.artifact)
            elif kind == "exit":
                run.exit_code = record.exit.exit_code
        runs.append(run)
    return runs


def start_as_the_agent_does(config, trials):
    """Start all trials at once, by the agent's own code. Only the server's part is played."""
    os.environ.update(OFFLINE, WANDB_SWEEP_ID="sweep1", WANDB_PROJECT="project1")
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    agent = Agent(mock.Mock(), queue.Queue(), sweep_id="sweep1")
    agent._sweep_command = config["command"]
    for number, trial in enumerate(trials):
        args = {name: {"value": value} for name, value in trial.items()}
        agent._command_run({"run_id": f"id{number}", "program": config["program"], "args": args})
    return list(agent._run_processes.values())
