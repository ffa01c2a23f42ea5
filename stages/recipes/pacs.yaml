# Classification: from PACS's sketches to its photos, with 75 labels drawn at random.
# Sized for two CPU cores. Every network trains from scratch.
datasets:
  source: {class_path: ClassFolders, root: pacs/sketch, resize: 64}
  target: {class_path: ClassFolders, root: pacs/photo, resize: 64}
labelled: 75

data:
  batch_size: 32
  augmentation: {crop: [56, 56], zoom: 1.15, colour: 0.3}
trainer: {max_steps: 600}

stage_a:
  class_path: ExpertStage
  model:
    network: {architecture: resnet18}
    class_balance: 0

stage_b:
  class_path: CycleGANStage
  model:
    cyclegan:
      generator: {width: 16, blocks: 4}
      discriminator: {width: 16, depth: 2}
  data: {batch_size: 4}

stage_c:
  class_path: TaskAwareStage
  model: {alpha: 0.8, task_scale: 10, learning_rate: 1e-3}
  data: {batch_size: 8}

baseline_scratch: {class_path: BaselineStage, kind: scratch}
baseline_finetune: {class_path: BaselineStage, kind: finetune}
baseline_oracle: {class_path: BaselineStage, kind: oracle}

groups:
  baselines: [baseline_scratch, baseline_finetune, baseline_oracle]
