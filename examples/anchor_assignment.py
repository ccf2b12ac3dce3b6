"""Matches a detector's anchors with ground-truth boxes: eagerly, compiled, and sharded 8 ways.

The network is ordinary MindSpore 1.x code. Only `porcini.plan` and `porcini.simulate` are new.
"""

import statistics
import sys
import time
from collections.abc import Callable

import numpy as np

import porcini
from mindspore import Tensor, context, nn, ops

HEIGHT, WIDTH = 768, 1280
RANKS = 8


class AnchorAssignment(nn.Cell):
    """Whether each anchor lies in the image, its best box, and each box's best anchor."""

    def __init__(self) -> None:
        super().__init__()
        # Every operator cuts the anchors into 8 pieces. On one device, `shard` is ignored.
        self.is_inside = ops.CheckValid().shard(((RANKS, 1), (1,)))
        self.overlaps = ops.IOU().shard(((RANKS, 1), (1, 1)))
        self.best_box = ops.ArgMaxWithValue(axis=0).shard(((1, RANKS),))
        self.best_anchor = ops.ArgMaxWithValue(axis=1).shard(((1, RANKS),))

    def construct(self, anchors: Tensor, boxes: Tensor, image: Tensor) -> tuple[Tensor, ...]:
        inside = self.is_inside(anchors, image)
        overlaps = self.overlaps(anchors, boxes)
        box_index, box_overlap = self.best_box(overlaps)
        anchor_index, anchor_overlap = self.best_anchor(overlaps)
        return inside, box_index, box_overlap, anchor_index, anchor_overlap


def pyramid_anchors() -> Tensor:
    """Three shapes at every cell of five feature maps, as Faster R-CNN has them."""
    levels = []
    for stride in (4, 8, 16, 32, 64):
        x, y = np.meshgrid(np.arange(0, WIDTH, stride), np.arange(0, HEIGHT, stride))
        centres = np.stack([x, y], axis=-1).reshape(-1, 1, 2) + stride / 2
        halves = 4 * stride * np.sqrt(np.array([[0.5, 2], [1, 1], [2, 0.5]]))
        levels.append(np.concatenate([centres - halves, centres + halves], axis=-1).reshape(-1, 4))
    return Tensor(np.concatenate(levels).astype(np.float32))


def random_boxes(count: int) -> Tensor:
    random = np.random.default_rng(0)
    sizes = random.uniform(16, 400, (count, 2))
    corners = random.uniform(0, (WIDTH, HEIGHT) - sizes)
    return Tensor(np.hstack([corners, corners + sizes]).astype(np.float32))


def timed(label: str, run: Callable[[], tuple[Tensor, ...]]) -> tuple[Tensor, ...]:
    seconds = []
    for _ in range(11):
        start = time.perf_counter()
        results = run()
        porcini.synchronize()
        seconds.append(time.perf_counter() - start)
    first, later = seconds[0] * 1e3, statistics.median(seconds[1:]) * 1e3
    print(f"  {label:36} {later:6.1f} ms   (first call {first:.0f} ms)")
    return results


def main() -> int:
    inputs = pyramid_anchors(), random_boxes(128), Tensor([HEIGHT, WIDTH, 1.0])
    net = AnchorAssignment()
    device = context.get_context("device_target")
    print(f"{len(inputs[0]):,} anchors and {len(inputs[1])} boxes, on the {device}:")

    context.set_context(mode=context.PYNATIVE_MODE)
    eager = timed("eager", lambda: net(*inputs))
    context.set_context(mode=context.GRAPH_MODE)
    compiled = timed("compiled", lambda: net(*inputs))
    context.set_auto_parallel_context(parallel_mode="semi_auto_parallel", device_num=RANKS)
    sharded = timed(
        f"{RANKS} ranks, simulated in this process", lambda: porcini.simulate(net, *inputs)
    )

    plan = porcini.plan(net, *inputs)
    print(f"\nThe plan:\n{plan}\n\nWhat each rank exchanges:")
    for line in plan.program(rank=0).splitlines():
        if " = all_" in line:
            print(" ", line.split(" = ")[1].split("  #")[0])

    inside, _, overlap, _, _ = compiled
    matched = inside & (overlap > 0.7)  # noqa: PLR2004
    print(f"\n{inside.sum()} anchors lie in the image; {matched.sum()} overlap a box by over 0.7.")
    triples = zip(eager, compiled, sharded, strict=True)
    agree = all(np.array_equal(a, b) and np.array_equal(a, c) for a, b, c in triples)
    print("The three results are identical." if agree else "THE RESULTS DIFFER.")
    return 0 if agree else 1


if __name__ == "__main__":
    sys.exit(main())
