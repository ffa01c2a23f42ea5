# The thesis's classification study: from Sketchy's sketches to its photos, in ten classes, with
# 75 labels queried five at a time. For GPUs. The thesis gives the classes, the splits' sizes, the
# expert, alpha and the episodes. Crops, batch sizes and the CycleGAN's lengths are ours.
datasets:
  source: {class_path: Sketchy, root: sketchy, kind: sketch}
  target: {class_path: Sketchy, root: sketchy, kind: photo}
classes: [alarm_clock, apple, cat, chair, cup, elephant, hedgehog, horse, shoe, teapot]
labelled: 75

trainer: {precision: auto}
data:
  batch_size: 32
  augmentation: {crop: [224, 224]}

stage_a:
  class_path: ExpertStage
  model:
    network: {architecture: resnet18}
    class_balance: 0
  trainer: {max_steps: 29000}  # 200 epochs

stage_b:
  class_path: CycleGANStage
  data: {batch_size: 4}
  trainer: {max_steps: 58000}  # 50 epochs of the sketches

stage_c:
  class_path: TaskAwareStage
  model: {alpha: 0.8}
  data: {batch_size: 4}
  trainer: {max_steps: 940}  # 50 epochs of 75 photos

baseline_scratch: &baseline
  class_path: BaselineStage
  kind: scratch
  model: {class_balance: 0}
  trainer: {max_steps: 4000}  # 200 epochs of all photos
baseline_finetune: {<<: *baseline, kind: finetune}
baseline_oracle: {<<: *baseline, kind: oracle}

active:
  class_path: ActiveStage
  strategies: [entropy, random, least_confidence, margin]
  seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
  query: 5
  episodes: 15
  baseline: {strategy: entropy, start: 10}

groups:
  baselines: [baseline_scratch, baseline_finetune, baseline_oracle]
