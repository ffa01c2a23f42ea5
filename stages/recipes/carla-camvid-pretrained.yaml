# As carla-camvid, at CamVid's own resolution and on a frozen DINOv2 encoder, which is downloaded.
# Sized for two CPU cores.
datasets:
  source:
    class_path: IDDA
    root: idda
    resize: 360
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
  target: {class_path: CamVid, root: camvid, resize: 360}
labelled: 18

data:
  batch_size: 4
  augmentation: {crop: [224, 224], zoom: 1.6, colour: 0.5}
trainer: {precision: auto, limit_val_batches: 8}  # for the curves; each stage's score takes all

stage_a:
  class_path: ExpertStage
  model:
    <<: &optimiser {learning_rate: 2e-3, weight_decay: 0.1, class_balance: 0.3}
    network:
      class_path: Ladder
      backbone: vit_small_patch14_reg4_dinov2.lvd142m
      freeze_backbone: true
      widths: [128, 64, 32]
      pooling_width: 256
  trainer: {max_steps: 400}

stage_d:
  class_path: SelfTrainingStage
  model: *optimiser
  data: {batch_size: 2}
  trainer: {max_steps: 1000}

baseline_scratch: &baseline
  class_path: BaselineStage
  kind: scratch
  title: pretrained encoder, same labels
  model: *optimiser
  trainer: {max_steps: 800}
baseline_finetune: {<<: *baseline, kind: finetune, title: null}
baseline_oracle:
  <<: *baseline
  kind: oracle
  title: pretrained encoder, all labels
  trainer: {max_steps: 1500}

groups:
  baselines: [baseline_scratch, baseline_finetune, baseline_oracle]
