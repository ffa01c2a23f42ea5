# Classification: from PACS's sketches to its photos, with 75 labels, drawn at random or queried.
# Sized for two CPU cores. Every network trains from scratch.
datasets:
  source: {class_path: ClassFolders, root: pacs/sketch, resize: 32}
  target: {class_path: ClassFolders, root: pacs/photo, resize: 32}
labelled: 75

data:
  batch_size: 32
  augmentation: {crop: [28, 28], zoom: 1.15, colour: 0.3}
trainer: {max_steps: 600}

stage_a:
  class_path: ExpertStage
  model:
    network:  # a generator learns more easily through a shallow expert
      architecture: resnet10t
      options: {channels: [32, 48, 64, 64], output_stride: 8}
    class_balance: 0

stage_b:
  class_path: CycleGANStage
  model:
    cyclegan:
      generator: {width: 16, blocks: 4, norm: batch}
      discriminator: {width: 16, depth: 2}
  data: {batch_size: 4}

stage_c:
  class_path: TaskAwareStage
  model: {alpha: 0.8, task_scale: 100, learning_rate: 2.5e-4, cycle_weight: 0}
  data:
    batch_size: 16
    augmentation: &for_few_labels {zoom: 1.8}
  trainer: {max_steps: 2000}

stage_d:
  class_path: SelfTrainingStage
  data: {batch_size: 16, augmentation: *for_few_labels}
  trainer: {max_steps: 1500}

baseline_scratch: &baseline
  class_path: BaselineStage
  kind: scratch
  data: {augmentation: *for_few_labels}
  trainer: {max_steps: 1000}
baseline_finetune: {<<: *baseline, kind: finetune}
baseline_oracle: {<<: *baseline, kind: oracle, trainer: {max_steps: 2000}}

active:
  class_path: ActiveStage
  query: 25
  episodes: 3
  length: 0.4
  baseline: {strategy: entropy}

groups:
  baselines: [baseline_scratch, baseline_finetune, baseline_oracle]
