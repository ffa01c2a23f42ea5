# An outlier head for a CamVid segmenter, tested on two benchmarks of real anomalies, beside one that
# is trained with the paper's pasting. Sized for two CPU cores: the backbone is a frozen DINOv2.
datasets:
  target: {class_path: CamVid, root: camvid}
  source:  # further inliers, so that a street need not look like Cambridge
    class_path: IDDA
    root: idda
    rename:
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
  road_anomaly: {class_path: RoadAnomaly, root: road_anomaly}
  fishyscapes_lost_found: {class_path: LostAndFound, root: fishyscapes_lost_found}

data:
  batch_size: 8
  augmentation: {crop: [224, 224], zoom: 1.6, colour: 0.3}
trainer: {precision: auto, val_check_interval: 0.5}

ladder:
  class_path: LadderStage
  model:
    network:
      backbone: vit_small_patch14_reg4_dinov2.lvd142m
      freeze_backbone: true
      widths: [128, 64, 32]
      pooling_width: 256
    learning_rate: 2e-3
    head_rate: 1
    class_balance: 0.3
  trainer: {max_steps: 1000}

outlier: &head
  class_path: OutlierStage
  negatives:
    imagenet: {class_path: Photos, root: imagenet}
    coco: {class_path: COCO, root: coco}
  inliers: [source]
  held_out_frames: 40
  model: {learning_rate: 2e-3, weight_decay: 0.01, warmup: 0.02}
  trainer: {max_steps: 1400}

outlier_rectangles:
  <<: *head
  title: head, the paper's pasting
  data:
    pasting: {class_path: Rectangles}
