"""Operations over the global batch, which make several ranks compute what one would."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
import torch.distributed as dist
import torch.nn.functional as F
from torch import Tensor
from torch.overrides import TorchFunctionMode


def rank_count() -> int:
    return dist.get_world_size() if dist.is_initialized() else 1


def mean_over_ranks(tensor: Tensor) -> Tensor:
    """The mean of each rank's tensor. Gradients flow back to all of them."""
    return _MeanOverRanks.apply(tensor) if rank_count() > 1 else tensor


def join_shards(shard: Tensor) -> Tensor:
    """The global batch, from each rank's part of it."""
    if rank_count() == 1:
        return shard
    shard = shard.contiguous()
    shards = [torch.empty_like(shard) for _ in range(rank_count())]
    dist.all_gather(shards, shard)
    return torch.cat(shards)


def gather_objects(own: Any) -> list[Any]:
    """Each rank's object, in the order of the ranks."""
    gathered = [own] * rank_count()
    if rank_count() > 1:
        dist.all_gather_object(gathered, own)
    return gathered


def own_shard(batch: Tensor) -> Tensor:
    return batch.chunk(rank_count())[dist.get_rank()] if rank_count() > 1 else batch


def global_batch_norm() -> AbstractContextManager[Any]:
    """Within this block, batch norm takes its statistics from the global batch."""
    return _GlobalBatchNorm() if rank_count() > 1 else nullcontext()


class _MeanOverRanks(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, tensor: Tensor) -> Tensor:
        total = tensor.clone(memory_format=torch.contiguous_format)
        dist.all_reduce(total)
        return total / rank_count()

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> Tensor:
        return _MeanOverRanks.apply(gradients[0])


class _GlobalBatchNorm(TorchFunctionMode):
    # `SyncBatchNorm` has no CPU kernel, and converting to it drops the activation that timm keeps
    # inside its norm layers. Replacing the function leaves every module as it is.
    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: Any,
        args: tuple[Any, ...] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        return (_batch_norm if func is F.batch_norm else func)(*args, **kwargs or {})


def _batch_norm(
    features: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    if not training:
        return F.batch_norm(features, running_mean, running_var, weight, bias, eps=eps)

    precise = features.to(torch.promote_types(features.dtype, torch.float32))
    variance, mean = torch.var_mean(precise, [0, *range(2, features.ndim)], correction=0)
    mean, square = mean_over_ranks(torch.stack([mean, variance + mean.double().square()]))
    mean, variance = mean.to(precise), (square - mean.square()).to(precise)

    if running_mean is not None and running_var is not None:
        count = rank_count() * features.numel() // len(mean)
        running_mean.lerp_(mean.detach(), momentum)
        running_var.lerp_(variance.detach() * count / (count - 1), momentum)

    scale = (variance + eps).rsqrt() * (1 if weight is None else weight)
    shift = (0 if bias is None else bias) - mean * scale
    shape = (-1, *[1] * (features.ndim - 2))
    return torch.addcmul(shift.view(shape), features, scale.view(shape)).to(features.dtype)
