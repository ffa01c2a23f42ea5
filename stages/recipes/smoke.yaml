# Every stage for a few iterations on the built-in world. It checks an installation and learns nothing.
datasets:
  source: {class_path: StreetWorld, look: simulator, train: 8, val: 3, test: 0, size: [32, 48]}
  target: {class_path: StreetWorld, look: camera, train: 8, val: 3, test: 5, size: [32, 48]}
  unknowns: {class_path: WorldUnknowns, test: 3, size: [32, 48]}
labelled: 3

trainer: {max_steps: 4, log_every_n_steps: 1, val_check_interval: 0.5}
data:
  batch_size: 2
  augmentation: {crop: [32, 32], zoom: 1.2, colour: 0.2}

stage_a:
  class_path: ExpertStage
  model:
    network: &small
      architecture: unet
      encoder: tu-test_resnet
      options: {encoder_depth: 3, decoder_channels: [16, 8, 8]}

stage_b:
  class_path: CycleGANStage
  model:
    cyclegan:
      generator: {width: 4, blocks: 1}
      discriminator: {width: 4, depth: 2}
    pool_size: 4

stage_c:
  class_path: TaskAwareStage
  model: {alpha: 0.8, pool_size: 4}

stage_d: {class_path: SelfTrainingStage}

retouch: {class_path: RetouchStage}

baseline_scratch: {class_path: BaselineStage, kind: scratch}
baseline_finetune: {class_path: BaselineStage, kind: finetune}
baseline_oracle: {class_path: BaselineStage, kind: oracle}

active: {class_path: ActiveStage, query: 2, episodes: 2, length: 0.5}

eed: {class_path: DiffusionStage, steps: 16}
texture: {class_path: TextureStage, mosaics: {cells: 6, min_area: 4}}
hed:
  class_path: EdgeDetectorStage
  model:
    network: {trunk: test_resnet, stages: 3, pretrained: false}
edge_maps: {class_path: EdgeMapStage}

cues:
  class_path: CueStudyStage
  cues: [RGB, TRGB, SRGB, SHED]
  model: {network: *small}
  colour:
    network: {widths: [16, 8]}
  textureless: {class_path: StreetWorld, look: textureless, train: 8, val: 3, test: 5, size: [32, 48]}

fusion: {class_path: FusionStage}

ladder:
  class_path: LadderStage
  model:
    network: {backbone: test_resnet, pretrained: false, widths: [16, 8, 8], pooling_width: 16}

outlier:
  class_path: OutlierStage
  negatives:
    objects: {class_path: WorldObjects, count: 60, size: [32, 48]}
  model:
    network: {widths: [16, 8, 8]}

groups:
  baselines: [baseline_scratch, baseline_finetune, baseline_oracle]
