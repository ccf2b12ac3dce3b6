# What tools/detectors.py changes in each model's own configuration. A path starts in the model's folder.

faster_rcnn:
  device_target: CPU
  coco_root: coco
  train_data_type: train2014
  val_data_type: val2014
  anno_path: coco/annotations/instances_val2014.json
  mindrecord_dir: records
  pre_trained: backbone.ckpt
  checkpoint_path: last.ckpt
  coco_classes: [background, disc, square, triangle]
  num_classes: 4
  # The least size: the code needs a coarsest map of 2 x 2, and a pyramid of 256 channels.
  img_width: 128
  img_height: 128
  expand_ratio: 0.0
  resnet_block: [1, 1, 1, 1]
  resnet_in_channels: [64, 64, 64, 64]
  resnet_out_channels: [64, 64, 64, 64]
  fpn_in_channels: [64, 64, 64, 64]
  anchor_scales: [4]
  rpn_feat_channels: 32
  num_gts: 4
  num_expected_pos: 16
  num_expected_neg: 32
  rpn_proposal_nms_pre: 64
  rpn_proposal_max_num: 64
  rpn_nms_pre: 64
  rpn_max_num: 32
  num_bboxes_stage2: 64
  num_expected_pos_stage2: 8
  num_expected_neg_stage2: 24
  roi_sample_num: 32
  roi_layer: {type: RoIAlign, out_size: 3, sample_num: 2}
  roi_align_finest_scale: 16
  rcnn_fc_out_channels: 64
  opt_type: adam
  base_lr: 0.0005
  warmup_step: 20
  epoch_size: 8

ssd:
  device_target: CPU
  data_path: .
  output_path: .
  coco_root: coco
  train_data_type: train2014
  val_data_type: val2014
  checkpoint_file_path: last.ckpt
  classes: [background, disc, square, triangle]
  num_classes: 4
  img_shape: [64, 64]
  feature_size: [4, 2]
  steps: [16, 32]
  num_default: [4, 2]
  aspect_ratios: [[2], []]
  num_ssd_boxes: 72
  extras_in_channels: [256, 576]
  extras_out_channels: [576, 1280]
  min_scale: 0.3
  max_scale: 0.6
  batch_size: 16
  lr: 0.01
  warmup_epochs: 10
  epoch_size: 100
  save_checkpoint_epochs: 100

yolov3_darknet53:
  device_target: CPU
  is_distributed: 0
  data_dir: coco
  pretrained_backbone: ""
  pretrained: last.ckpt
  # The 80 classes stay, because eval.py counts on them.
  multi_scale: [[64, 64]]
  test_img_shape: [64, 64]
  backbone_input_shape: [8, 16, 32, 64, 128]
  backbone_shape: [16, 32, 64, 128, 256]
  backbone_layers: [1, 1, 1, 1, 1]
  anchor_scales: [[8, 8], [14, 14], [20, 20], [28, 28], [24, 40], [40, 24], [40, 40], [32, 56], [56, 32]]
  max_box: 4
  per_batch_size: 16
  lr_scheduler: cosine_annealing
  lr: 0.005
  warmup_epochs: 10
  max_epoch: 100
  T_max: 100
  log_interval: 1
  eval_ignore_threshold: 0.05
