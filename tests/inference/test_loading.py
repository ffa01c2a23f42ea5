import shutil
import subprocess
import sys

SCRIPT = """
import socket, sys, torch
from cuebridge.inference import load_pipeline

def no_network(*args):
    raise AssertionError("tried to download")

def no_other_checkpoint(event, args):
    assert not (event == "open" and runs in str(args[0])), f"tried to open {args[0]}"

_, runs, *paths = sys.argv
sys.addaudithook(no_other_checkpoint)
socket.socket.connect = socket.getaddrinfo = no_network
for path in paths:
    assert torch.load(path, weights_only=True)["cuebridge"]["format"] == 1
    print(tuple(load_pipeline(path)(torch.rand(1, 3, 41, 67)).shape))
"""


def test_every_checkpoint_predicts_alone_in_a_new_offline_process(smoke_run):
    paths = enumerate(sorted(smoke_run.rglob("model.ckpt")))
    copies = [shutil.copy(path, f"{index}.ckpt") for index, path in paths]
    command = [sys.executable, "-c", SCRIPT, smoke_run.parents[1], *copies]
    printed = subprocess.check_output(command, text=True)
    assert sorted(printed.splitlines()) == ["(1, 10, 41, 67)"] * 18 + ["(1, 2, 41, 67)"]
