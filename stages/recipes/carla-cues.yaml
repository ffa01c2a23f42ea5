# The thesis's cue study of CARLA: 5,000 frames of 2048x1024 from each of six towns, and the same
# again without textures. Its recordings are not public, so record your own. It needs GPUs, for weeks.
datasets:
  target: &recordings
    class_path: CARLA
    root: carla
    version: 0.9.14
    splits:
      train: [Town02, Town03, Town04, Town07]
      test: [Town01, Town05]
classes: carla15

trainer: {precision: auto}
data:
  batch_size: 8  # the thesis gives none
  augmentation: {crop: [256, 256], flip: false}

eed: {class_path: DiffusionStage}
texture: {class_path: TextureStage}
hed: {class_path: EdgeDetectorStage, weights: network-bsds500.pytorch}
edge_maps: {class_path: EdgeMapStage}

cues:
  class_path: CueStudyStage
  seeds: [0, 1, 2]
  colour:
    network: {widths: [256, 256, 256, 64]}
  textureless: {<<: *recordings, root: carla-textureless}
  trainer: {max_steps: 500000}  # 200 epochs

fusion:
  class_path: FusionStage
  trainer: {max_steps: 187500}  # 75 epochs
