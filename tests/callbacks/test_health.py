import pytest
import torch

from cuebridge.callbacks import WatchTranslations, health
from support import tiny


@pytest.mark.parametrize(
    ("translate", "warning"),
    [(torch.zeros_like, "has collapsed"), (torch.neg, "inverts brightness"), (torch.tanh, None)],
)
def test_a_failed_generator_is_warned_of_once(translate, warning, cache, capsys, monkeypatch):
    monkeypatch.setattr(health, "_SETTLING_STEPS", 2)
    module = tiny.module("b")
    module.cyclegan.to_source.register_forward_hook(
        lambda _, given, made: translate(given[0]) + 0 * made
    )
    watch = WatchTranslations("stage_b")
    tiny.trainer(3, callbacks=[watch], limit_val_batches=0).fit(module, tiny.data(cache))
    warnings = [line for line in capsys.readouterr().err.splitlines() if "stage_b" in line]
    assert len(warnings) == bool(warning)
    assert all(f"at iteration 2, the generator {warning}" in line for line in warnings)
