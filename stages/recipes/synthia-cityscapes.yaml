# The thesis's adaptation from SYNTHIA to Cityscapes, with 5% of the real labels. It needs a GPU,
# for weeks. Cityscapes' test labels are withheld, so results are on its validation split.
# The thesis gives no batch size for the CycleGAN, and no length for the baselines.
datasets:
  source: {class_path: SYNTHIA, root: synthia}
  target: {class_path: Cityscapes, root: cityscapes, resize: [512, 1024]}
classes: synthia16
class_subsets:
  synthia13: [
    road, sidewalk, building, traffic light, traffic sign, vegetation, sky, person, rider, car, bus,
    motorcycle, bicycle,
  ]
labelled: 148

trainer: {precision: auto}
data:
  batch_size: 2
  augmentation: {crop: [512, 1024]}

stage_a:
  class_path: ExpertStage
  model:
    network: {architecture: deeplabv3, encoder: resnet101}
  trainer: {max_steps: 428000}  # 107 epochs

stage_b:
  class_path: CycleGANStage
  data: {batch_size: 1}
  trainer: {max_steps: 520625}  # 175 epochs of Cityscapes

stage_c:
  class_path: TaskAwareStage
  model: {alpha: 0.9, task_scale: 0.25}
  data: {batch_size: 1}
  trainer: {max_steps: 7400}  # 50 epochs of the labelled images

baseline_scratch: &baseline
  class_path: BaselineStage
  kind: scratch
  trainer: {max_steps: 40000}
baseline_finetune: {<<: *baseline, kind: finetune}
baseline_oracle: {<<: *baseline, kind: oracle, trainer: {max_steps: 297500}}

groups:
  baselines: [baseline_scratch, baseline_finetune, baseline_oracle]
