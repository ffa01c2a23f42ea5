# Every stage on the built-in world, in half an hour on two CPU cores. The images are rendered,
# so the scores show that the pipeline learns, not how well the method does on real data.
datasets:
  source: {class_path: StreetWorld, look: simulator, train: 200, val: 30, test: 0, size: [72, 96]}
  target: {class_path: StreetWorld, look: camera, train: 200, val: 30, test: 60, size: [72, 96]}
  unknowns: {class_path: WorldUnknowns, test: 60, size: [72, 96]}
labelled: 10

data:
  batch_size: 8
  augmentation: {crop: [64, 80], zoom: 1.2, colour: 0.3}
trainer: {max_steps: 400}

stage_a:
  class_path: ExpertStage
  model:
    network: &small
      architecture: unet
      encoder: resnet18
      options: {encoder_depth: 3, decoder_channels: [64, 32, 16]}
    learning_rate: 3e-3

stage_b:
  class_path: CycleGANStage
  model:
    cyclegan:
      generator: {width: 16, blocks: 3}
      discriminator: {width: 16, depth: 2}
    learning_rate: 1e-3
  data: {batch_size: 2}
  trainer: {max_steps: 600}

stage_c:
  class_path: TaskAwareStage
  model: {alpha: 0.8, task_scale: 10, class_balance: 0.5, learning_rate: 1e-3}
  data: {batch_size: 2}
  trainer: {max_steps: 700}

stage_d:
  class_path: SelfTrainingStage
  model: {learning_rate: 3e-3}
  data: {batch_size: 2}
  trainer: {max_steps: 1000}

retouch:
  class_path: RetouchStage
  trainer: {max_steps: 300}

baseline_scratch: &baseline
  class_path: BaselineStage
  kind: scratch
  model: {learning_rate: 3e-3}
  trainer: {max_steps: 1100}  # as long as stage c takes
baseline_finetune: {<<: *baseline, kind: finetune}
baseline_oracle: {<<: *baseline, kind: oracle}

active:
  class_path: ActiveStage
  strategies: [random, diverse]
  query: 4
  episodes: 2
  length: 0.25

eed: {class_path: DiffusionStage, steps: 512}
texture:
  class_path: TextureStage
  mosaics: {cells: 30, min_area: 12, per_image: 3}

cues:
  class_path: CueStudyStage
  cues: [none, RGB, TRGB, SRGB, O]
  model: {network: *small, learning_rate: 3e-3, class_balance: 0.5}
  colour: {pixel_stride: 4, learning_rate: 3e-3, class_balance: 0.5}
  data: &true_colours
    augmentation: {colour: 0}

fusion:
  class_path: FusionStage
  model: {sharpness: 4}
  data: *true_colours

ladder:
  class_path: LadderStage
  model:
    network:
      backbone: resnet18
      pretrained: false
      options: {out_indices: [0, 1, 2]}  # down to stride 8, since the images are tiny
      widths: [48, 32]
      pooling_width: 64
    learning_rate: 3e-3
    head_rate: 1
    class_balance: 0.5

outlier:
  class_path: OutlierStage
  negatives:
    objects: {class_path: WorldObjects, count: 150, size: [72, 96]}
  model:
    network: {joint: true, widths: [48, 32]}
    learning_rate: 2e-3
    head_rate: 1
    class_balance: 0.5
    outlier_weight: 1
    small_weight: 4
  data:
    pasting: {area: [0.005, 0.15], count: 3}
  trainer: {max_steps: 800}

groups:
  baselines: [baseline_scratch, baseline_finetune, baseline_oracle]
