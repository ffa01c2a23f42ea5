# The thesis's two-head model, with phase 1 on Vistas. It needs a GPU, for days.
# Frames are 768 pixels wide. WildDash is halved, so that the made sets hold no training frame.
datasets:
  target: {class_path: Vistas, root: vistas, mapping: wide, resize: 576}
  cityscapes: {class_path: Cityscapes, root: cityscapes, resize: 384}
  wilddash: &wilddash {class_path: WildDash, root: wilddash, train_share: 0.5, resize: 432}
  fishyscapes_lost_found: {class_path: LostAndFound, root: fishyscapes_lost_found, resize: 384}
  wd_lsun:
    class_path: Pasted
    base: *wilddash
    pasting: {class_path: WholeImages}
    negatives:
      lsun: {class_path: Photos, root: lsun, limit: 1000}
    held_out: false
    frames: 200
  wd_pascal:
    class_path: Pasted
    base: *wilddash
    pasting: {class_path: Cutouts}
    negatives:
      animals: {class_path: PascalVOC, root: voc, only: [bird, cat, cow, dog, horse, sheep]}
    held_out: false
    frames: 200

trainer: {precision: auto}
data:
  batch_size: 32
  augmentation: {crop: [384, 384], zoom: 1.5}

ladder:
  class_path: LadderStage
  trainer: {max_steps: 28125}  # 50 epochs

outlier:
  class_path: OutlierStage
  negatives:
    imagenet: {class_path: ImageNet, root: imagenet, street_is_known: false, limit: null}
  inliers: [cityscapes, wilddash]
  score: head
  model:
    network: {joint: true, widths: null}
    small_weight: 1
  data:
    pasting: {class_path: Rectangles}
  trainer: {max_steps: 13100}  # 10 epochs of the inliers, and as many whole negatives
