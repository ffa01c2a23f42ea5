# What colour, texture and shape each solve of CamVid, for all 14 cues that real data has.
# Sized for two CPU cores: a small U-Net at 192x144, and one seed.
datasets:
  target: {class_path: CamVid, root: camvid, resize: 144}

data:
  batch_size: 8
  augmentation: {crop: [96, 128], zoom: 1.25}  # no colour changes, which would blur a cue
trainer: {val_check_interval: 0.5}

eed: {class_path: DiffusionStage, steps: 1024}
texture:
  class_path: TextureStage
  splits: [train, val, test]
  mosaics: {cells: 40, per_image: 3}

hed:
  class_path: EdgeDetectorStage
  boundaries: {class_path: BSDS500, root: bsds500}
  model:
    network: {trunk: resnet18.tv_in1k, stages: 4}
    learning_rate: 3e-4
  data:
    augmentation: {crop: [128, 128], colour: 0.3}
  trainer: {max_steps: 500}
edge_maps: {class_path: EdgeMapStage}

cues:
  class_path: CueStudyStage
  model:
    network:
      architecture: unet
      options: {encoder_depth: 4, decoder_channels: [128, 64, 32, 16]}
    learning_rate: 1e-3
    class_balance: 0.5
  colour: {pixel_stride: 5, learning_rate: 1e-3, class_balance: 0.5}
  trainer: {max_steps: 1200}

fusion:
  class_path: FusionStage
  experts: [SRGB, TRGB]
  model: {sharpness: 4}
  trainer: {max_steps: 500}
