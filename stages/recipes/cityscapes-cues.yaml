# The thesis's cue study of Cityscapes, with a CNN and with a transformer. It needs GPUs, for weeks.
# The test labels are withheld, so the analysis is of the validation split.
datasets:
  target: {class_path: Cityscapes, root: cityscapes}

trainer: {precision: auto}
data:
  batch_size: 8  # the thesis gives none for the CNNs
  augmentation: {crop: [512, 512], flip: false}

eed: {class_path: DiffusionStage}
texture: {class_path: TextureStage}
hed: {class_path: EdgeDetectorStage, weights: network-bsds500.pytorch}
edge_maps: {class_path: EdgeMapStage}

cues:
  class_path: CueStudyStage
  seeds: &seeds [0, 1, 2, 3, 4]
  trainer: {max_steps: 74375}  # 200 epochs

transformer_cues:
  class_path: CueStudyStage
  cues: [none, SHED, T, TRGB, S, SRGB, OV, O]
  seeds: *seeds
  model:  # MMSegmentation's settings for SegFormer
    network: {architecture: segformer, encoder: mit_b1, window: [512, 384]}
    learning_rate: 6e-5
    head_rate: 10
    weight_decay: 0.01
    warmup: 0.0088  # 1,500 iterations
    decay_power: 1
  data: {batch_size: 7}
  trainer: {max_steps: 170000}

comparison: {class_path: ComparisonStage, studies: [cues, transformer_cues]}

fusion:
  class_path: FusionStage
  trainer: {max_steps: 27900}  # 75 epochs
