"""Setting up the process in which a stage runs."""

import ctypes
import logging
import os
import platform
import warnings

import torch
from lightning.pytorch.plugins.environments import (
    ClusterEnvironment,
    LightningEnvironment,
    SLURMEnvironment,
    TorchElasticEnvironment,
)

_ADVICE_THAT_DOES_NOT_APPLY = (
    "LightningCLI's args parameter",
    ".*does not have many workers",
    ".*module.s. in eval mode",
    ".*your dataloader is not resumable",
    ".*is smaller than the logging interval",
    ".*it is recommended to use `Trainer.devices=1",
    ".*LeafSpec",
    "predict returned None",
    "Total length of `list` across ranks is zero",
)


def quieten_lightning() -> None:
    for package in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(package).setLevel(logging.WARNING)
    for advice in _ADVICE_THAT_DOES_NOT_APPLY:
        warnings.filterwarnings("ignore", advice)


def cluster_environment() -> ClusterEnvironment:
    """Only a step of several tasks has its ranks from SLURM.

    Lightning assumes so in every SLURM job, and would run `devices=4` there as a single rank.
    """
    if TorchElasticEnvironment.detect():
        return TorchElasticEnvironment()
    if int(os.environ.get("SLURM_STEP_NUM_TASKS", "1")) > 1 and "LOCAL_RANK" not in os.environ:
        return SLURMEnvironment(auto_requeue=False)
    return LightningEnvironment()


def keep_freed_memory() -> None:
    """glibc returns each freed activation to the kernel, and faults it in again the next step."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mapped_blocks = -1, -4
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(trim_threshold, 2**31 - 1)
        mallopt(mapped_blocks, 0)


def share_cores(ranks: int) -> None:
    if ranks > 1 and "OMP_NUM_THREADS" not in os.environ:
        torch.set_num_threads(max(1, torch.get_num_threads() // ranks))
