# Stage c's weight of the task loss. Every trial shares stages a and b.
#   wandb sweep alpha.yaml, and then wandb agent ID
#   cuebridge sweep alpha --local --recipe carla-camvid
name: alpha
program: cuebridge
method: grid
metric:
  name: objective  # the first stage's mIoU or accuracy on the target's validation split
  goal: maximize
parameters:
  stage_c.model.alpha:
    values: [0, 0.2, 0.4, 0.6, 0.8, 1]
command:
  - ${env}
  - ${program}
  - run
  - demo
  - stage_c
  - --wandb
  - ${args}
