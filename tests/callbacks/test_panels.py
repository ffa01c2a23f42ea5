import numpy as np
import torch
from PIL import Image

from cuebridge.callbacks import Progress
from cuebridge.core.drawing import draw_panel
from cuebridge.core.labels import IGNORE, LabelSpace
from support import tiny


def test_a_panel_shows_input_translation_prediction_and_truth_in_that_order():
    labels = LabelSpace(["a", "b"], palette=["#ff0000", "#0000ff"])
    grey, white = torch.full((3, 4, 4), 0.2), torch.ones(3, 4, 4)
    masks = {"prediction": torch.ones(4, 4).long(), "truth": torch.full((8, 8), IGNORE)}
    panel = draw_panel([{"input": grey, "translation": white, **masks}], labels)
    colours = [panel.getpixel((panel.width * eighth // 8, 100)) for eighth in (1, 3, 5, 7)]
    assert colours == [(51, 51, 51), (255, 255, 255), (0, 0, 255), (0, 0, 0)]


def test_a_weight_is_drawn_from_dark_blue_to_yellow():
    row = {"input": torch.zeros(3, 4, 4), "low": torch.zeros(4, 4), "high": torch.ones(4, 4)}
    panel = draw_panel([row], LabelSpace(["a", "b"]))
    colours = [panel.getpixel((panel.width * sixth // 6, 100)) for sixth in (3, 5)]
    assert colours == [(68, 1, 84), (253, 231, 37)]


def test_panels_follow_the_same_images_through_training(smoke_run):
    first, *_, last = (np.array(Image.open(p)) for p in sorted(smoke_run.glob("stage_c/panels/*")))
    column = first.shape[1] // 4
    assert np.array_equal(first[:, :column], last[:, :column])
    assert not np.array_equal(first[:, column : 2 * column], last[:, column : 2 * column])


def test_a_terminal_gets_a_bar_with_the_time_that_remains(cache, capsys, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    trainer = tiny.trainer(3, callbacks=Progress("stage_a"), enable_progress_bar=True)
    trainer.fit(tiny.module("a"), tiny.data(cache))
    shown = capsys.readouterr().out
    assert all(part in shown for part in ("stage_a", "━", "3/3", "0:00:00 left"))
