# Turns camvid-cues into a study of IDDA, in the same 11 classes: --config docs/examples/idda.yaml
datasets:
  target:
    class_path: IDDA
    root: idda
    resize: 144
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
classes: [sky, building, pole, road, pavement, tree, sign, fence, car, pedestrian, bicyclist]
