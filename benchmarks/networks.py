"""The networks that are timed, each written once with the layers of a framework's `Kit`."""

from typing import Any

from kits import Kit, Layer


def lenet(kit: Kit) -> Layer:
    return kit.sequence(
        *(kit.conv(1, 6, 5, padding=0), kit.relu(), kit.max_pool(2, 2)),
        *(kit.conv(6, 16, 5, padding=0), kit.relu(), kit.max_pool(2, 2)),
        kit.block(lambda x: x.reshape(x.shape[0], -1)),
        *(kit.dense(400, 120), kit.relu(), kit.dense(120, 84), kit.relu(), kit.dense(84, 10)),
    )


def _normed(kit: Kit, inputs: int, outputs: int, size: int, **options: int) -> Layer:
    return kit.sequence(kit.conv(inputs, outputs, size, **options), kit.batch_norm(outputs))


def _residual(kit: Kit, branch: Layer, shortcut: Layer | None = None) -> Layer:
    if shortcut is None:
        return kit.block(lambda x, branch: branch(x) + x, branch)
    return kit.block(lambda x, branch, shortcut: branch(x) + shortcut(x), branch, shortcut)


def _classifier(kit: Kit, channels: int) -> list[Layer]:
    return [kit.block(lambda x: x.mean((2, 3))), kit.dense(channels, 1000)]


def resnet18(kit: Kit) -> Layer:
    layers = [_normed(kit, 3, 64, 7, stride=2), kit.relu(), kit.max_pool(3, 2)]
    channels = 64
    for width in 64, 64, 128, 128, 256, 256, 512, 512:
        stride = width // channels
        branch = kit.sequence(
            _normed(kit, channels, width, 3, stride=stride),
            kit.relu(),
            _normed(kit, width, width, 3),
        )
        shortcut = _normed(kit, channels, width, 1, stride=stride) if stride > 1 else None
        layers += [_residual(kit, branch, shortcut), kit.relu()]
        channels = width
    return kit.sequence(*layers, *_classifier(kit, channels))


def resnet50(kit: Kit) -> Layer:
    layers = [_normed(kit, 3, 64, 7, stride=2), kit.relu(), kit.max_pool(3, 2)]
    channels = 64
    for width, count in (64, 3), (128, 4), (256, 6), (512, 3):
        for i in range(count):
            stride = 2 if i == 0 and width > 64 else 1  # noqa: PLR2004
            branch = kit.sequence(
                *(_normed(kit, channels, width, 1), kit.relu()),
                *(_normed(kit, width, width, 3, stride=stride), kit.relu()),
                _normed(kit, width, 4 * width, 1),
            )
            shortcut = None if i else _normed(kit, channels, 4 * width, 1, stride=stride)
            layers += [_residual(kit, branch, shortcut), kit.relu()]
            channels = 4 * width
    return kit.sequence(*layers, *_classifier(kit, channels))


def mobilenet_v2(kit: Kit) -> Layer:
    layers = [_normed(kit, 3, 32, 3, stride=2), kit.relu6()]
    channels = 32
    stages = (16, 1, 1), (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1)
    for stage, (outputs, count, stride) in enumerate(stages):
        for i in range(count):
            wide = channels * (6 if stage else 1)
            branch = kit.sequence(
                *([_normed(kit, channels, wide, 1), kit.relu6()] if stage else []),
                _normed(kit, wide, wide, 3, stride=1 if i else stride, groups=wide),
                *(kit.relu6(), _normed(kit, wide, outputs, 1)),
            )
            layers.append(_residual(kit, branch) if i else branch)
            channels = outputs
    layers += [_normed(kit, channels, 1280, 1), kit.relu6()]
    return kit.sequence(*layers, *_classifier(kit, 1280))


def squeezenet(kit: Kit) -> Layer:
    """Version 1.1."""

    def rectified(inputs: int, outputs: int, size: int) -> Layer:
        return kit.sequence(kit.conv(inputs, outputs, size), kit.relu())

    def expand(x: Any, *branches: Layer) -> Any:
        return kit.concat([branch(x) for branch in branches], 1)

    layers = [kit.conv(3, 64, 3, stride=2), kit.relu()]
    channels = 64
    for widths in (16, 16), (32, 32), (48, 48, 64, 64):
        layers.append(kit.max_pool(3, 2))
        for width in widths:
            layers.append(rectified(channels, width, 1))
            layers.append(kit.block(expand, *(rectified(width, 4 * width, k) for k in (1, 3))))
            channels = 8 * width
    return kit.sequence(*layers, rectified(channels, 1000, 1), kit.block(lambda x: x.mean((2, 3))))


def vgg16(kit: Kit) -> Layer:
    """With batch norm, for images of 32 x 32."""
    layers = []
    channels = 3
    for width, count in (64, 2), (128, 2), (256, 3), (512, 3), (512, 3):
        for _ in range(count):
            layers += [_normed(kit, channels, width, 3), kit.relu()]
            channels = width
        layers.append(kit.max_pool(2, 2))
    layers += [kit.block(lambda x: x.reshape(x.shape[0], -1)), kit.dense(512, 4096), kit.relu()]
    return kit.sequence(*layers, kit.dense(4096, 4096), kit.relu(), kit.dense(4096, 10))


def bert(kit: Kit, width: int = 768, heads: int = 12, depth: int = 12) -> Layer:
    """BERT-base, without dropout, classifying each sequence by its first token."""

    def attend(x: Any, *projections: Layer) -> Any:
        *inputs, output = projections
        split = (*x.shape[:2], heads, -1)
        q, k, v = (each(x).reshape(*split).swapaxes(1, 2) for each in inputs)
        return output(kit.attention(q, k, v).swapaxes(1, 2).reshape(*x.shape))

    layers = [kit.embedding(30522, width, places=128)]
    for _ in range(depth):
        attention = kit.block(attend, *(kit.dense(width, width) for _ in range(4)))
        feed = kit.sequence(kit.dense(width, 4 * width), kit.gelu(), kit.dense(4 * width, width))
        layers += [kit.layer_norm(width), _residual(kit, attention)]
        layers += [kit.layer_norm(width), _residual(kit, feed)]
    first = kit.block(lambda x: x[:, 0])
    return kit.sequence(*layers, kit.layer_norm(width), first, kit.dense(width, 2))
