import pytest
import torch
from torch._dynamo.utils import counters

from cuebridge.callbacks import Compile
from support import tiny
from support.user_code import RankReport


@pytest.fixture(autouse=True)
def _compiler_as_before():
    yield
    torch.compiler.set_stance("default")
    torch.compiler.reset()
    counters.clear()


def test_compiled_networks_get_the_plain_gradients(cache):
    plain, compiled = RankReport(), RankReport()
    for callbacks in ([plain], [compiled, Compile(backend="aot_eager")]):
        module = tiny.module("c", cycle_weight=0)
        tiny.trainer(1, callbacks=callbacks).fit(module, tiny.data(cache))
    assert counters["stats"]["unique_graphs"] >= 3, "generator, discriminator and expert"
    torch.testing.assert_close(compiled.gradients, plain.gradients, rtol=1e-3, atol=1e-4)
