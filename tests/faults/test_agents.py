import os
import time
from collections import Counter
from pathlib import Path

from wandb.sdk.launch.sweeps.utils import load_sweep_config

from cuebridge.core.text import read_yaml
from cuebridge.stages.runner.sweep import SHIPPED
from support.commands import stages
from support.offline_wandb import offline_runs, start_as_the_agent_does

ALPHA = "stage_c.model.alpha"


def test_four_trials_that_an_agent_starts_at_once_train_stages_a_and_b_once(tmp_path):
    config = load_sweep_config(str(SHIPPED / "alpha.yaml"))
    counting = "--trainer.callbacks=[support.user_code.CountTrainings]"
    config["command"][3:4] = ["smoke", counting]
    os.environ.update({f"WANDB_{kind}_DIR": str(tmp_path) for kind in ("CACHE", "CONFIG", "DATA")})
    alphas = [0, 0.2, 0.4, 0.4]
    trials = start_as_the_agent_does(config, [{ALPHA: alpha} for alpha in alphas])
    while None in (codes := [trial.poll() for trial in trials]):
        time.sleep(0.1)
    assert codes == [0] * 4
    trainings = Counter(Path("trainings.txt").read_text().split())
    assert trainings == {"SupervisedModule": 1, "CycleGANModule": 1, "TaskAwareModule": 3}

    seen = {}
    for folder in Path("runs/smoke").glob("2*"):
        runs = [run for run in offline_runs(".") if run.about.run_group == f"smoke/{folder.name}"]
        (trial,) = (run for run in runs if run.about.sweep_id)
        assert len({run.about.run_id for run in runs}) == 4
        assert {run.about.project for run in runs} == {"project1"}
        assert (
            read_yaml(folder / "stage_c/config.yaml")["model"]["init_args"]["alpha"]
            == (trial.config[ALPHA])
        )
        (logged,) = trial.history
        scores = stages(folder)["stage_c"]["metrics"]
        assert logged[config["metric"]["name"]] == scores["target/val/miou"]
        assert not [key for key in logged if "/test/" in key]
        seen[trial.about.run_id] = trial.about.sweep_id, trial.config[ALPHA]
    assert seen == {f"id{number}": ("sweep1", alpha) for number, alpha in enumerate(alphas)}
