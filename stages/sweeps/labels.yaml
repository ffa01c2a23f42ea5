# Stage c and the baselines against the number of labels. These are the thesis's shares of
# 0.5, 1, 2, 5 and 10%, for CamVid's 367 frames.
#   wandb sweep labels.yaml, and then wandb agent ID
#   cuebridge sweep labels --local --recipe carla-camvid
name: labels
program: cuebridge
method: grid
metric:
  name: objective  # the first stage's mIoU or accuracy on the target's validation split
  goal: maximize
parameters:
  labelled:
    values: [2, 4, 7, 18, 37]
command:
  - ${env}
  - ${program}
  - run
  - demo
  - stage_c
  - baselines
  - --wandb
  - ${args}
