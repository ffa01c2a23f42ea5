# From simulator streets (IDDA, rendered in CARLA) to real ones (CamVid), with 5% of the real labels.
# Sized for two CPU cores. Every network trains from scratch.
datasets:
  source:
    class_path: IDDA
    root: idda
    resize: 96
    rename:  # as SegNet groups CamVid's classes; whatever is left over is ignored
      wall: building
      road line: road
      sidewalk: pavement
      vegetation: tree
      terrain: tree
      traffic sign: sign
      traffic light: sign
      guard rail: fence
      vehicle: car
      rider: bicyclist
      bicycle: bicyclist
      motorcycle: bicyclist
  target: {class_path: CamVid, root: camvid, resize: 96}
labelled: 18

data:
  batch_size: 8
  augmentation: {crop: [64, 96], zoom: 2, colour: 0.5}
trainer: {precision: auto}

stage_a:
  class_path: ExpertStage
  model:
    <<: &optimiser {learning_rate: 3e-3, weight_decay: 0.1}
    network:
      class_path: Ladder
      backbone: resnet18
      pretrained: false
      options: {out_indices: [1, 2, 3]}  # down to stride 16, since the images are small
      widths: [128, 64]
      pooling_width: 128
  trainer: {max_steps: 1500}

stage_b:
  class_path: CycleGANStage
  model:
    cyclegan:
      generator: {width: 16, blocks: 4}
      discriminator: {width: 16}
    learning_rate: 4e-4
  data: {batch_size: 2, augmentation: {zoom: 1.4, colour: 0.3}}
  trainer: {max_steps: 2000}

stage_c:
  class_path: TaskAwareStage
  model: {alpha: 0.8, task_scale: 50, class_balance: 0.6, learning_rate: 1e-3, identity_weight: 0}
  data: {batch_size: 4}
  trainer: {max_steps: 4500}

stage_d:
  class_path: SelfTrainingStage
  model: *optimiser
  data: {batch_size: 4}
  trainer: {max_steps: 6000}

retouch:
  class_path: RetouchStage
  trainer: {max_steps: 1000}

baseline_scratch: &baseline
  class_path: BaselineStage
  kind: scratch
  model: *optimiser
  trainer: {max_steps: 12000}
baseline_finetune: {<<: *baseline, kind: finetune}
baseline_oracle: {<<: *baseline, kind: oracle, trainer: {max_steps: 16000}}

active:
  class_path: ActiveStage
  query: 6
  episodes: 3
  balanced: true
  length: 0.12
  model: {cycle_weight: 0}  # twice as many iterations in the time

groups:
  baselines: [baseline_scratch, baseline_finetune, baseline_oracle]
