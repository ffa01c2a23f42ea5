# For carla-camvid: a U-Net at 192x144.
#   cuebridge run carla-camvid --config docs/examples/unet.yaml --data-root DIR
datasets:
  source: {resize: 144}
  target: {resize: 144}
data:
  augmentation: {crop: [96, 128]}
trainer: {precision: 32-true}

stage_a:
  model:
    <<: &optimiser {learning_rate: 1e-3, weight_decay: 0}
    network:
      class_path: Segmenter
      architecture: unet
      encoder: resnet18
      options: {encoder_depth: 4, decoder_channels: [128, 64, 32, 16]}
  data: &milder
    augmentation: {zoom: 1.4, colour: 0.3}

stage_d:
  model: *optimiser
  trainer: {max_steps: 5000, precision: auto}
baseline_scratch: &baseline
  model: *optimiser
  trainer: {max_steps: 1500}
baseline_finetune: *baseline
baseline_oracle: {model: *optimiser, data: *milder, trainer: {max_steps: 3000}}
