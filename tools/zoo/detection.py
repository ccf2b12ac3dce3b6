"""The detectors of objects, faces and text."""

from typing import Any

import numpy as np
from cases import Case, Table, bits, changed, config, ids, images, normal, ones, src

import mindspore as ms
from mindspore import Tensor
from mindspore.common.initializer import HeUniform, initializer

SIDE, BOXES = 128, 4
# Few enough proposals for the anchors of so small an image.
_FEW = {"num_expected_neg": 32, "num_expected_pos": 16, "num_bboxes_stage2": 64}
_FEW |= {f"rpn_proposal_{name}": 64 for name in ("nms_pre", "nms_post", "max_num")}
_FEW |= {"num_expected_pos_stage2": 4, "num_expected_amb_stage2": 4, "num_expected_neg_stage2": 8}
_FEW |= {"num_expected_total_stage2": 8, "roi_sample_num": 12, "rcnn_fc_out_channels": 32}
_FEW |= {"num_gts": BOXES}
_PYRAMID = 4, 8, 16, 32, 64


def anchored(
    strides: tuple[int, ...], anchors: int, size: tuple[int, int] = (SIDE, SIDE), **changes: Any
) -> Any:
    shapes = [[side // stride for side in size] for stride in strides]
    count = anchors * sum(height * width for height, width in shapes)
    image = {"img_height": size[0], "img_width": size[1], "batch_size": 2}
    return config(**_FEW | image | {"feature_shapes": shapes, "num_bboxes": count} | changes)


def on_ascend() -> bool:
    """Where these models' scripts make their inputs, and some their networks, float16."""
    return bool(ms.get_context("device_target") == "Ascend")


def annotated(settings: Any) -> list[Tensor]:
    """Images, their sizes and scales, boxes, their labels, and which are real."""
    batch, size = settings.batch_size, (settings.img_height, settings.img_width)
    corners, sizes = np.random.uniform(16, SIDE / 2, (2, batch, BOXES, 2))
    reals = images(*size, batch=batch), [[*size, 1]] * batch, np.dstack([corners, corners + sizes])
    dtype = ms.float16 if on_ascend() else ms.float32
    labels = ones(batch, BOXES), ones(batch, BOXES, dtype=ms.bool_)
    return [*(Tensor(x, dtype) for x in reals), *labels]


def with_own_step(net: Any, *inputs: Tensor) -> Case:
    """These start from a checkpoint: their own first weights overflow float16, or vanish in it."""
    for weight in net.get_parameters():
        if weight.shape[2:]:
            weight.set_data(initializer(HeUniform(1), weight.shape, weight.dtype))
    own = src.network_define
    return Case(own.WithLossCell(net, own.LossNet()), *inputs, step=own.TrainOneStepCell)


def two_stages(detector: Any, settings: Any) -> Case:
    net = detector(settings)
    return with_own_step(net.to_float(ms.float16) if on_ascend() else net, *annotated(settings))


def masked(detector: Any, **changes: Any) -> Case:
    size = 768, 1280  # Its neck takes no other.
    changes |= {"rpn_feat_channels": 8, "rcnn_mask_out_channels": 8}
    settings = anchored(_PYRAMID, 3, size, batch_size=1, resnet_block=[1] * 4, **changes)
    masks = bits(1, BOXES, *size, dtype=ms.bool_)
    return with_own_step(detector(settings), *annotated(settings), masks)


def deeptext() -> Case:
    settings = anchored((16,), 30, export_device_target=ms.get_context("device_target"))
    return two_stages(src.Deeptext.deeptext_vgg16.Deeptext_VGG16, settings)


def ctpn() -> Case:
    cells = SIDE // 16
    settings = anchored((16,), 14, feature_shapes=[cells] * 2, num_step=cells, rnn_batch_size=cells)
    pictures, metas, *truth = annotated(settings)
    return with_own_step(src.ctpn.CTPN(settings, 2), pictures, *truth, metas)


def one_stage(net: Any, side: int, boxes: int, step: Any) -> Case:
    return Case(net, images(side), normal(2, boxes, 4), ids(2, boxes), ones(2, 1), step=step)


def ssd() -> Case:
    own, settings = src.ssd, config()
    net = own.SSDWithLossCell(own.SSD300(own.ssd_mobilenet_v2(), settings), settings)
    return one_stage(net, 300, settings.num_ssd_boxes, own.TrainingWrapper)


def retinanet() -> Case:
    boxes = 9 * (64 + 16 + 4 + 1 + 1)
    own, settings = src.retinanet, config(num_retinanet_boxes=boxes, feature_size=[8, 4, 2, 1, 1])
    net = own.retinanetWithLossCell(own.retinanet50(own.resnet50(8), settings), settings)
    return one_stage(net, 64, boxes, own.TrainingWrapper)


def retinaface() -> Case:
    own, boxes = src.network, 2 * (64 + 16 + 4)
    net, loss = own.RetinaFace(backbone=own.resnet50()), src.loss.MultiBoxLoss(2, boxes, 7, 2)
    targets = normal(2, boxes, 4), ids(2, boxes, below=2), normal(2, boxes, 10)
    net = own.RetinaFaceWithLossCell(net, loss, src.config.cfg_res50)
    return Case(net, images(64), *targets, step=own.TrainingWrapper)


def centerface() -> Case:
    own, grid = src.centerface, (2, 16, 16)
    net = own.CenterFaceWithLossCell(own.CenterfaceMobilev2())
    targets = bits(2, 1, 16, 16), bits(*grid), bits(*grid), normal(*grid, 2), bits(*grid, 2)
    landmarks = bits(*grid, 10), normal(*grid, 10)
    return Case(net, images(64), *targets, normal(*grid, 2), *landmarks, step=own.TrainingWrapper)


def east() -> Case:
    targets = bits(2, 1, 16, 16), bits(2, 5, 16, 16) + 1, bits(2, 1, 16, 16)
    return Case(src.east.EastWithLossCell(src.east.EAST()), images(64), *targets)


def psenet() -> Case:
    net = src.PSENET.psenet.PSENet(config(INFERENCE=False, TRAIN_LONG_SIZE=64))
    return Case(net, images(64))


def yolo(net: Any, *shape: Tensor, classes: int = 80, fold: int = 1, **step: Any) -> Case:
    """The image comes with each `fold` x `fold` pixels as one."""
    pictures = images(64 // fold, channels=3 * fold**2)
    grids = (bits(2, side, side, 3, classes + 5) / 2 for side in (2, 4, 8))
    return Case(net, pictures, *grids, *(bits(2, BOXES, 4) / 2 for _ in range(3)), *shape, **step)


def yolov3_resnet18() -> Case:
    sizes = {"img_shape": [64, 64], "feature_shape": [2, 3, 64, 64]}
    own, settings = src.yolov3, changed(src.config.ConfigYOLOV3ResNet18(), **sizes)
    net = own.YoloWithLossCell(own.yolov3_resnet18(settings), settings)
    return yolo(net, classes=settings.num_classes, step=own.TrainingWrapper)


def shaped_yolo(net: Any, fold: int = 1) -> Case:
    return yolo(src.yolo.YoloWithLossCell(net), Tensor([64, 64], ms.float32), fold=fold)


MODELS: Table = {
    "cv/centerface": centerface,
    "cv/ctpn": ctpn,
    "cv/deeptext": deeptext,
    "cv/east": east,
    "cv/faster_rcnn": lambda: two_stages(
        src.FasterRcnn.faster_rcnn.Faster_Rcnn, anchored(_PYRAMID, 3, resnet_block=[1] * 4)
    ),
    "cv/maskrcnn": lambda: masked(src.maskrcnn.mask_rcnn_r50.Mask_Rcnn_Resnet50),
    "cv/maskrcnn_mobilenetv1": lambda: masked(
        src.maskrcnn_mobilenetv1.mask_rcnn_mobilenetv1.Mask_Rcnn_Mobilenetv1,
        # Its own YAML file has strings for these.
        mask_shape=(28, 28),
        roi_layer={"out_size": 7, "mask_out_size": 14, "sample_num": 2},
    ),
    "cv/psenet": psenet,
    "cv/retinaface_resnet50": retinaface,
    "cv/retinanet": retinanet,
    "cv/ssd": ssd,
    "cv/yolov3_darknet53": lambda: yolo(src.yolo.YoloWithLossCell(src.yolo.YOLOV3DarkNet53(True))),
    "cv/yolov3_resnet18": yolov3_resnet18,
    "cv/yolov4": lambda: shaped_yolo(src.yolo.YOLOV4CspDarkNet53()),
    "cv/yolov5": lambda: shaped_yolo(src.yolo.YOLOV5(True), fold=2),
}
