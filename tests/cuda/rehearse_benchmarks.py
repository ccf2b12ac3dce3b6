"""Runs benchmarks/gpu.py in small, with Porcini on the test double and PyTorch on the host."""

import sys

from porcini import _devices

_devices.gpus()  # PyTorch loads the real NVRTC, which would then answer to the double's name.

import gpu  # noqa: E402


def network(kit):
    return kit.sequence(kit.block(lambda x: x.mean((2, 3))), kit.dense(8, 8))


if __name__ == "__main__":
    gpu.DEVICE, gpu.WARM_STEPS, gpu.FIRST_STEP_SECONDS = "cpu", 1, {"cold": 15}
    gpu.torch.cuda.synchronize = lambda: None
    gpu.seconds_per_call = lambda runs, wait, rounds=1: dict.fromkeys(runs, 1.0)
    gpu.workloads.ANCHORS = 16
    gpu.streaming = lambda: [gpu.workloads.unstack(1, (8, 4))]
    gpu.MODELS["resnet"] = gpu.Model("a small network", network, (8, 8, 2, 2))
    for sys.argv[1:] in ["operators"], ["resnet"]:
        gpu.main()
