# The thesis's adaptation from CARLA to Cityscapes, with 5% of the real labels. It needs a GPU, for
# weeks. Its 3,900 and 1,200 frames of Town 1 at 1920x1080 are not public, so record your own, into
# train/ and val/. The thesis gives no batch sizes, and no length for the baselines.
datasets:
  source:
    class_path: CARLA
    root: carla
    version: 0.9.14  # that of your simulator
    coarsen: {vegetation: 8, fence: 8, vehicle: 4, pedestrian: 2, pole: 0, traffic light: 0, traffic sign: 0}
  target: {class_path: Cityscapes, root: cityscapes, resize: [512, 1024]}
classes: carla13
labelled: 148

trainer: {precision: auto}
data:
  batch_size: 2
  augmentation: {crop: [512, 1024]}

stage_a:
  class_path: ExpertStage
  model:
    network: {architecture: deeplabv3, encoder: resnet101}
  data:
    batch_size: 4
    augmentation: {crop: [512, 512]}
  trainer: {max_steps: 195000}  # 200 epochs

stage_b:
  class_path: CycleGANStage
  data: {batch_size: 1}
  trainer: {max_steps: 520625}  # 175 epochs of Cityscapes

stage_c:
  class_path: TaskAwareStage
  model: {alpha: 0.6, task_scale: 1}
  data: {batch_size: 1}
  trainer: {max_steps: 23680}  # 160 epochs of the labelled images

baseline_scratch: &baseline
  class_path: BaselineStage
  kind: scratch
  trainer: {max_steps: 40000}
baseline_finetune: {<<: *baseline, kind: finetune}
baseline_oracle: {<<: *baseline, kind: oracle, trainer: {max_steps: 297500}}

groups:
  baselines: [baseline_scratch, baseline_finetune, baseline_oracle]
