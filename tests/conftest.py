import fcntl
import os
import shutil
from contextlib import chdir
from pathlib import Path
from unittest import mock

import pytest

from support.commands import cuebridge


def pytest_configure(config):
    """Only tests/gpu sees a GPU, so the others mean the same on every machine."""
    if not any("gpu" in Path(argument.partition("::")[0]).parts[-2:] for argument in config.args):
        os.environ["CUDA_VISIBLE_DEVICES"] = ""


@pytest.fixture(autouse=True)
def _own_folder_and_environment(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    search = os.pathsep.join([str(Path(__file__).parent), os.environ.get("PYTHONPATH", "")])
    with mock.patch.dict(os.environ, PYTHONPATH=search.rstrip(os.pathsep), COLUMNS="120"):
        yield


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="session")
def smoke_run(tmp_path_factory, worker_id):
    """A finished run of the whole smoke recipe, made once for all workers. Tests only read it."""
    base = tmp_path_factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / "smoke"
    folder.mkdir(exist_ok=True)
    with chdir(folder), mock.patch.dict(os.environ), Path("lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not Path("finished").exists():
            cuebridge("run", "smoke")
            Path("finished").touch()
    return (folder / "runs/smoke/latest").resolve()


@pytest.fixture
def after_smoke(smoke_run):
    """The test's own folder, as if it had just run the smoke recipe."""
    shutil.copytree(smoke_run.parents[1], "runs", symlinks=True)
