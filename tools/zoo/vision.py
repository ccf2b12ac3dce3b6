"""The networks that classify, segment, restore or read images."""

import sys
from types import SimpleNamespace as Settings
from typing import Any

from cases import (
    Case,
    Table,
    bits,
    changed,
    config,
    ids,
    images,
    normal,
    ones,
    scaled,
    src,
    thor,
    top,
)

import mindspore as ms
from mindspore import Tensor, nn


def adnet() -> Case:
    options = {"num_actions": 11, "num_action_history": 10}
    return Case(src.models.ADNet.ADNet(src.models.vggm.VGGM().features[:10], options), images(112))


def see_in_the_dark() -> Case:
    net = src.myutils.WithLossCell(top.train_sony.UNet(4, 12), nn.L1Loss())
    step = scaled(src.myutils.GNMTTrainOneStepWithLossScaleCell)
    return Case(net, images(16, channels=4), images(32), step=step)


def cnnctc() -> Case:
    own = src.cnn_ctc
    net = own.WithLossCell(own.CNNCTC_Model(9, 512, 9), own.ctc_loss())
    labels = Tensor([[0, 0], [0, 1], [1, 0]], ms.int64), ids(3), ones(2) * 9
    return Case(net, images(32), *labels, step=scaled(own.CNNCTCTrainOneStepWithLossScaleCell))


def crnn() -> Case:
    net = src.crnn.crnn(config(batch_size=2, hidden_size=16))
    net = nn.WithLossCell(net, src.loss.CTCLoss(24, 4, 2))
    return Case(
        net, images(32, 100), ids(2, 4), step=src.crnn_for_train.TrainOneStepCellWithGradClip
    )


def attention_ocr() -> Case:
    own = src.attention_ocr
    net = own.AttentionOCRWithLossCell(own.AttentionOCR(2, 8, 16, 16, 8, 4), 4)
    texts = ids(2, 4), ids(2, 4), bits(2, 1, dtype=ms.bool_)
    return Case(net, images(128, 32), *texts, step=lambda *parts: own.TrainingWrapper(*parts, 1024))


def deeplab(net: nn.Cell, losses: Any) -> Case:
    net = nn.WithLossCell(net, losses.SoftmaxCrossEntropyLoss(8))
    return Case(net, images(65), ids(2, 65, 65))


def origami() -> Case:
    net = src.cnv_model.OrigamiNet(3, 8, 1.0, {0: nn.MaxPool2d(2, 2)}, {0: 16, 1: 32}, 2, 13, None)
    return Case(net, images(16))


def openpose() -> Case:
    net = src.loss.BuildTrainNetwork(src.openposenet.OpenPoseNet(), src.loss.openpose_loss())
    maps = normal(2, 38, 2, 2), normal(2, 19, 2, 2), ones(2, 2, 2, dtype=ms.float32)
    return Case(net, images(16), *maps, step=src.loss.TrainOneStepWithClipGradientCell)


def predrnn() -> Case:
    own = top.nets.predrnn_pp
    net = own.PreRNN((2, 4, 16, 4, 4), 4, [8] * 4, 3, seq_length=4, input_length=2)
    return Case(own.NetWithLossCell(net, 2, 4, 2, 16, 4), normal(2, 4, 16, 4, 4))


def pvnet() -> Case:
    net = src.model_reposity.NetworkWithLossCell(src.model_reposity.Resnet18_8s(18))
    truth = ids(1, 480, 640, below=2), normal(1, 18, 480, 640), bits(1, 1, 480, 640)
    step = scaled(src.loss_scale.TrainOneStepWithLossScaleCell)
    return Case(net, images(480, 640, batch=1), *truth, step=step)


def pwcnet() -> Case:
    net = src.pwcnet_model.BuildTrainNetwork(
        src.pwcnet_model.PWCNet(), src.loss.MultiScaleEPE_PWC()
    )
    return Case(net, images(128), images(128), images(128, channels=2))


def simclr() -> Case:
    sys.argv += "--run_distribute=False", "--run_cloudbrain=False"
    net = src.simclr_model.SimCLR(src.resnet.resnet50(1), 8, 2048)
    net = top.train.NetWithLossCell(net, src.nt_xent.NT_Xent_Loss(2, 0.5))
    return Case(net, images(16), images(16), ids(2))


def sphereface() -> Case:
    net = src.network.spherenet.sphere20a(8)
    return Case(nn.WithLossCell(net, src.losses.crossentropy.AngleLoss()), images(112, 96), ids(2))


def ssim_autoencoder() -> Case:
    net = src.network.AutoEncoder(Settings(input_channel=1, flc=4, z_dim=8, crop_size=128))
    return Case(src.network.NetWithLoss(net, src.network.SSIMLoss()), bits(2, 1, 128, 128))


def vit() -> Case:
    sizes = {"d_model": 32, "normalized_shape": 32, "depth": 2, "heads": 2, "dim_head": 16}
    sizes |= {"mlp_dim": 64, "patch_size": 8, "image_size": 24, "num_classes": 8}
    return Case(src.vit.ViT(src.vit.VitConfig(changed(src.vit.vit_cfg, **sizes))), images(24))


def warpctc() -> Case:
    net = nn.WithLossCell(src.warpctc.StackedRNN(24, 16, 2, 2), src.loss.CTCLoss(12, 4, 2))
    step = src.warpctc_for_train.TrainOneStepCellWithGradClip
    return Case(net, images(8, 12), ids(2, 4), step=lambda *parts: step(*parts, 1))


_RDN = Settings(scale=[2], G0=8, RDNkSize=3, RDNconfig="A", n_colors=3)
_CHANNELS = [3, 64, 48, 48, 64], [64, 48, 48, 64, 64]

MODELS: Table = {
    "cv/ADNet": adnet,
    "cv/alexnet": lambda: Case(src.alexnet.AlexNet(), images(227)),
    "cv/brdnet": lambda: Case(
        src.models.BRDWithLossCell(src.models.BRDNet(3)),
        images(8),
        images(8),
        step=src.models.TrainingWrapper,
    ),
    "cv/c3d": lambda: Case(src.c3d_model.C3D(8), normal(1, 3, 16, 112, 112)),
    "cv/cnn_direction_model": lambda: Case(
        src.cnn_direction_model.CNNDirectionModel(*_CHANNELS, [256, 64], [64, 512]), images(64, 512)
    ),
    "cv/cnnctc": cnnctc,
    "cv/crnn": crnn,
    "cv/crnn_seq2seq_ocr": attention_ocr,
    "cv/cspdarknet53": lambda: Case(src.image_classification.CSPDarknet53(8), images(64)),
    "cv/darknet53": lambda: Case(src.darknet53.darknet53(8), images(64)),
    "cv/deeplabv3": lambda: deeplab(
        src.nets.deeplab_v3.deeplab_v3.DeepLabV3("train", 8), src.loss.loss
    ),
    "cv/deeplabv3plus": lambda: deeplab(src.deeplab_v3plus.DeepLabV3Plus("train", 8), src.loss),
    "cv/Deepsort": lambda: Case(src.deep.original_model.Net(8), images(128, 64, batch=4)),
    "cv/densenet": lambda: Case(src.network.densenet.DenseNet121(8), images(64)),
    "cv/depthnet": lambda: Case(src.net.CoarseNet(), images(228, 304, batch=1)),
    "cv/dncnn": lambda: Case(src.model.DnCNN(3), images(8)),
    "cv/dpn": lambda: Case(src.dpn.DPN(k_sec=(2, 2, 2, 2), num_classes=8), images(64)),
    "cv/efficientnet": lambda: Case(
        src.efficientnet.efficientnet_b0(8, drop_connect_rate=0.2), images(64)
    ),
    "cv/erfnet": lambda: Case(src.model.ERFNet(4, 3, "XavierUniform", False), images(32)),
    "cv/essay-recogination": origami,
    "cv/fastscnn": lambda: Case(src.fast_scnn.FastSCNN(3, True), images(768)),
    "cv/FCN8s": lambda: Case(src.nets.FCN8s.FCN8s(3), images(64)),
    "cv/googlenet": lambda: Case(src.googlenet.GoogleNet(8), images(64)),
    "cv/inceptionv3": lambda: Case(src.inception_v3.InceptionV3(), images(299)),
    "cv/inceptionv4": lambda: Case(src.inceptionv4.Inceptionv4(classes=8), images(139)),
    "cv/LearningToSeeInTheDark": see_in_the_dark,
    "cv/lenet": lambda: Case(src.lenet.LeNet5(), images(32, channels=1)),
    "cv/MCNN": lambda: Case(src.mcnn.MCNN(), images(16, channels=1)),
    "cv/mobilenetv1": lambda: Case(src.mobilenet_v1.mobilenet_v1(8), images(64)),
    "cv/mobilenetv2": lambda: Case(src.models.define_net(config())[-1], images(64)),
    "cv/mobilenetv3": lambda: Case(src.mobilenetV3.mobilenet_v3_small(num_classes=8), images(64)),
    "cv/nasnet": lambda: Case(
        src.nasnet_a_mobile.NASNetAMobileWithLoss(src.config.nasnet_a_mobile_config_gpu),
        images(224),
        ids(2),
    ),
    "cv/nima": lambda: Case(src.resnet.resnet50(), images(64)),
    "cv/octsqueeze": lambda: Case(src.network.OctSqueezeNet(), normal(2, 24)),
    "cv/openpose": openpose,
    "cv/patchcore": lambda: Case(src.oneStep.OneStepCell(src.model.wide_resnet50_2()), images(32)),
    "cv/posenet": lambda: Case(
        src.loss.PosenetWithLoss(), images(224), normal(2, 7), step=src.posenet.PoseTrainOneStepCell
    ),
    "cv/predrnn++": predrnn,
    "cv/pvnet": pvnet,
    "cv/pwcnet": pwcnet,
    "cv/RDN": lambda: Case(src.model.RDN(_RDN), images(4)),
    "cv/resnet": lambda: Case(src.resnet.resnet50(), images(64)),
    "cv/resnet_thor": lambda: Case(src.resnet.resnet18(), images(64), optimizer=thor),
    "cv/resnext": lambda: Case(src.image_classification.get_network("resnext50"), images(64)),
    "cv/se_resnext50": lambda: Case(
        src.image_classification.get_network("se_resnext50"), images(64)
    ),
    "cv/semantic_human_matting": lambda: Case(src.model.network.net(), images(64)),
    "cv/shufflenetv1": lambda: Case(src.shufflenetv1.ShuffleNetV1(8, "0.5x"), images(224)),
    "cv/shufflenetv2": lambda: Case(src.shufflenetv2.ShuffleNetV2(224, 8, "0.5x"), images(224)),
    "cv/simclr": simclr,
    "cv/simple_pose": lambda: Case(src.model.get_pose_net(config(), False), images(64)),
    "cv/sphereface": sphereface,
    "cv/squeezenet": lambda: Case(src.squeezenet.SqueezeNet_Residual(8), images(64)),
    "cv/srcnn": lambda: Case(src.srcnn.SRCNN(), images(16, channels=1)),
    "cv/ssim-ae": ssim_autoencoder,
    "cv/tinydarknet": lambda: Case(src.tinydarknet.TinyDarkNet(8), images(224)),
    "cv/unet": lambda: Case(src.unet_nested.unet_model.NestedUNet(3), images(32)),
    "cv/unet3d": lambda: Case(src.unet3d_model.UNet3d(), normal(1, 1, 32, 32, 32)),
    "cv/vgg16": lambda: Case(
        src.vgg.vgg16(8, top.model_utils.config.get_config()), images(224, batch=1)
    ),
    "cv/vit": vit,
    "cv/warpctc": warpctc,
    "cv/xception": lambda: Case(src.Xception.xception(8), images(299, batch=1)),
}
