import os
import shutil
from contextlib import chdir
from pathlib import Path
from unittest import mock

import pytest

from support.commands import cuebridge


@pytest.fixture(autouse=True)
def _own_folder_and_environment(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with mock.patch.dict(os.environ, PYTHONPATH=str(Path(__file__).parent), COLUMNS="120"):
        yield


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="session")
def smoke_run(tmp_path_factory):
    """A finished run of the whole smoke recipe. Tests only read it."""
    folder = tmp_path_factory.mktemp("smoke")
    with chdir(folder), mock.patch.dict(os.environ):
        cuebridge("run", "smoke")
    return (folder / "runs/smoke/latest").resolve()


@pytest.fixture
def after_smoke(smoke_run):
    """The test's own folder, as if it had just run the smoke recipe."""
    shutil.copytree(smoke_run.parents[1], "runs", symlinks=True)
