"""Trains a small two-stage detector on images made on the spot, and draws what it then finds.

python examples/detector.py [number of steps] [picture to write]
"""

import sys

import numpy as np
from PIL import Image, ImageDraw

import mindspore as ms
from mindspore import Tensor, nn, ops

SHAPES = ("disc", "square", "triangle")
SIDE, STRIDE, BATCH = 64, 8, 4
CHANNELS, BINS = 32, 4
# For each image: its most shapes, the anchors that go into suppression, and the regions left.
SLOTS, CANDIDATES, REGIONS = 3, 32, 8
# Boxes match if their overlap over union is above this.
MATCH = 0.4


def make_batch(count: int) -> tuple[Tensor, Tensor, Tensor]:
    """Images, boxes (x0, y0, x1, y1), and labels from 1. An empty slot's box is outside."""
    images = []
    boxes, labels = np.full((count, SLOTS, 4), -SIDE, np.float32), np.zeros((count, SLOTS), int)
    for i in range(count):
        image = Image.fromarray(np.random.randint(80, size=(SIDE, SIDE, 3), dtype=np.uint8))
        draw = ImageDraw.Draw(image)
        for slot, quarter in enumerate(np.random.permutation(4)[: np.random.randint(SLOTS) + 1]):
            size, kind = np.random.randint(16, 28), np.random.randint(len(SHAPES))
            x, y = (
                SIDE // 2 * at + np.random.randint(SIDE // 2 - size) for at in divmod(quarter, 2)
            )
            box, colour = (x, y, x + size, y + size), tuple(np.random.randint(120, 256, 3))
            if SHAPES[kind] == "triangle":
                draw.polygon([(x + size / 2, y), (x, y + size), (x + size, y + size)], colour)
            else:
                (draw.ellipse if SHAPES[kind] == "disc" else draw.rectangle)(box, colour)
            boxes[i, slot], labels[i, slot] = box, kind + 1
        images.append(np.array(image).transpose(2, 0, 1))
    return Tensor(np.array(images, np.float32) / 255), Tensor(boxes), Tensor(labels, ms.int32)


def block(inputs: int, outputs: int, stride: int) -> nn.SequentialCell:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, weight_init="he_normal")
    return nn.SequentialCell(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


class Detector(nn.Cell):
    """The first stage scores and moves an anchor at each cell. The second names the best boxes."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone = nn.SequentialCell(
            block(3, 16, 2), block(16, 32, 2), block(32, 32, 2), block(32, CHANNELS, 1)
        )
        self.first_stage = nn.Conv2d(CHANNELS, 1 + 4, 1, has_bias=True)
        self.second_stage = nn.SequentialCell(
            nn.Flatten(),
            nn.Dense(CHANNELS * BINS**2, 64, "he_normal", activation="relu"),
            nn.Dense(64, 1 + len(SHAPES)),
        )
        y, x = (np.indices((SIDE // STRIDE,) * 2).reshape(2, -1) + 0.5) * STRIDE
        self.anchors = Tensor(np.stack([x - 11, y - 11, x + 11, y + 11], 1), ms.float32)
        self.decode = ops.BoundingBoxDecode((SIDE, SIDE))
        self.suppress = ops.NMSWithMask(0.2)
        self.align = ops.ROIAlign(BINS, BINS, 1 / STRIDE)

    def propose(self, cells: Tensor) -> Tensor:
        """One image's best boxes that do not overlap. Zeros fill the list."""
        boxes = self.decode(self.anchors, cells[:, 1:])
        scores, best = ops.TopK()(ops.Sigmoid()(cells[:, 0]), CANDIDATES)
        ranked, _, is_kept = self.suppress(ops.concat([boxes[best], scores[:, None]], 1))
        _, kept = ops.TopK()(ranked[:, 4] * is_kept, REGIONS)
        regions: Tensor = ranked[kept, :4] * is_kept[kept][:, None]
        return regions

    def construct(self, images: Tensor) -> tuple[Tensor, ...]:
        """Each cell's score and deltas; the regions; and their class logits."""
        features = self.backbone(images)
        cells = self.first_stage(features).reshape(len(images), 5, -1).transpose(0, 2, 1)
        regions = ops.stop_gradient(ops.stack([self.propose(each) for each in cells]))
        owners = ms.numpy.arange(len(images), dtype=ms.float32).repeat(REGIONS)
        rois = ops.concat([owners[:, None], regions.reshape(-1, 4)], 1)
        logits = self.second_stage(self.align(features, rois))
        return cells, regions, logits.reshape(len(images), REGIONS, -1)


def match(candidates: Tensor, boxes: Tensor) -> tuple[Tensor, Tensor]:
    """Each candidate's nearest box, and whether they match."""
    nearest, overlap = ops.ArgMaxWithValue(0)(ops.IOU()(candidates, boxes))
    return nearest, overlap > MATCH


class DetectionLoss(nn.Cell):
    def __init__(self, detector: Detector) -> None:
        super().__init__()
        self.detector = detector
        self.score_loss = nn.BCEWithLogitsLoss()
        self.box_loss = nn.SmoothL1Loss(0.1)
        self.class_loss = nn.SoftmaxCrossEntropyWithLogits(sparse=True, reduction="mean")

    def construct(self, images: Tensor, all_boxes: Tensor, all_labels: Tensor) -> Tensor:
        anchors, losses = self.detector.anchors, []
        each_image = zip(*self.detector(images), all_boxes, all_labels, strict=True)
        for cells, regions, logits, boxes, labels in each_image:
            nearest, is_shape = match(anchors, boxes)
            errors = self.box_loss(cells[:, 1:], ops.BoundingBoxEncode()(anchors, boxes[nearest]))
            loss = (errors.sum(1) * is_shape).sum() / (is_shape.sum() + 1)
            loss += self.score_loss(cells[:, 0], is_shape.astype(ms.float32))
            nearest, is_shape = match(regions, boxes)
            losses.append(loss + self.class_loss(logits, labels[nearest] * is_shape))
        mean: Tensor = ops.stack(losses).mean()
        return mean


def show(detector: Detector, path: str, rows: int = 3, columns: int = 4, zoom: int = 4) -> None:
    """Draws the detections on new images, and counts those that are right."""
    images, boxes, labels = make_batch(rows * columns)
    _, regions, logits = detector(images)
    classes = logits.argmax(-1)
    is_found = classes > 0

    side, right = SIDE * zoom, 0
    picture = Image.new("RGB", (columns * side, rows * side))
    for i, image in enumerate((images * 255).astype(ms.uint8).transpose(0, 2, 3, 1).asnumpy()):
        nearest, is_shape = match(regions[i], boxes[i])
        right += int((is_found[i] & is_shape & (classes[i] == labels[i][nearest])).sum())
        tile = Image.fromarray(image).resize((side, side))
        draw = ImageDraw.Draw(tile)
        for j in np.flatnonzero(is_found[i]).tolist():
            box = ((regions[i, j] + 0.5) * zoom).asnumpy().tolist()
            draw.rectangle(box, outline="yellow", width=2)
            draw.text(box[:2], SHAPES[int(classes[i, j]) - 1], stroke_width=2, stroke_fill="black")
        picture.paste(tile, (i % columns * side, i // columns * side))
    picture.save(path)
    print(
        f"{right} of {(labels > 0).sum()} new shapes found, in {is_found.sum()} boxes: see {path}"
    )


def main(steps: str = "600", path: str = "detections.png") -> None:
    ms.set_seed(1)
    detector = Detector()
    rates = nn.CosineDecayLR(0.0, 0.005, int(steps))
    train = nn.TrainOneStepCell(
        DetectionLoss(detector), nn.Adam(detector.trainable_params(), rates)
    )
    train.set_train()
    for step in range(int(steps)):
        loss = train(*make_batch(BATCH))
        if step % 100 == 0:
            print(f"step {step}: loss {float(loss):.3f}")
    detector.set_train(False)
    show(detector, path)


if __name__ == "__main__":
    main(*sys.argv[1:])
