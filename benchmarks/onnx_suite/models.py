"""Builds or downloads the real models. Run it with torch, transformers, onnxscript, onnxruntime.

    python models.py FOLDER

The exported ones have random weights and few layers.
"""

import os
import shutil
import sys
from pathlib import Path

os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", ORT_DISABLE_TELEMETRY="1")

import numpy
import onnx
import torch
import transformers
from huggingface_hub import hf_hub_download
from onnxruntime import quantization
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from onnxruntime.transformers import float16, optimizer

DOWNLOADS = {
    "minilm": ("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"),
    "minilm_quantised": ("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx"),
    "piper": ("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"),
    "kokoro_quantised": ("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model_quantized.onnx"),
}


class FirstResult(torch.nn.Module):
    def __init__(self, inner):
        super().__init__()
        self.inner = inner

    def forward(self, x):
        return self.inner(x)[0]


class Samples(quantization.CalibrationDataReader):
    def __init__(self):
        self.left = [{"x": numpy.random.default_rng(0).normal(size=(1, 3, 64, 64)).astype("f")}]

    def get_next(self):
        return self.left.pop() if self.left else None


def export(network, sample, path, **options):
    module, kept = FirstResult(network).eval(), {"input_names": ["x"], "external_data": False}
    torch.onnx.export(module, (sample,), path, **kept, **options)


def vision(named):
    image = torch.randn(1, 3, 64, 64)
    sizes = {"hidden_sizes": [16, 32, 64, 128], "embedding_size": 16, "depths": [2] * 4}
    config = transformers.ResNetConfig(layer_type="basic", **sizes)
    resnet = transformers.ResNetForImageClassification(config)
    export(resnet, image, named("resnet"), dynamo=False, opset_version=17)
    export(resnet, image.repeat(2, 1, 1, 1), named("resnet_dynamic"), dynamic_shapes=({0: "n"},))
    quantization.quantize_static(named("resnet"), named("resnet_qdq"), Samples())
    weights = quantization.QuantType.QUInt8
    quantization.quantize_dynamic(named("resnet"), named("resnet_quantised"), weight_type=weights)
    sizes = {"hidden_size": 96, "num_attention_heads": 3, "num_hidden_layers": 2, "image_size": 56}
    dino = transformers.Dinov2Model(transformers.Dinov2Config(**sizes))
    export(dino, torch.randn(1, 3, 56, 56), named("dinov2"))
    onnx.save(
        float16.convert_float_to_float16(onnx.load(named("dinov2")), keep_io_types=True),
        named("dinov2_half"),
    )
    optimizer.optimize_by_onnxruntime(
        named("dinov2"), optimized_model_path=named("dinov2_fused"), opt_level=2
    )
    packer = MatMulNBitsQuantizer(onnx.load(named("dinov2")), block_size=32)
    packer.process()
    onnx.save(packer.model.model, named("dinov2_4bit"))


def language(named):
    sizes = {"d_model": 64, "encoder_layers": 1, "encoder_attention_heads": 2, "decoder_layers": 1}
    config = transformers.WhisperConfig(**sizes, decoder_attention_heads=2, max_source_positions=50)
    export(transformers.WhisperModel(config).encoder, torch.randn(1, 80, 100), named("whisper"))
    sizes = {"n_embd": 64, "n_layer": 2, "n_head": 2, "vocab_size": 1000, "n_positions": 64}
    gpt = transformers.GPT2Model(transformers.GPT2Config(**sizes, use_cache=False))
    tokens = torch.randint(0, 1000, (1, 8))
    export(gpt, tokens, named("gpt2_dynamic"), dynamic_shapes=({1: "length"},))
    export(gpt, tokens, named("gpt2_opset23"), opset_version=23)
    fused = optimizer.optimize_model(named("minilm"), "bert", num_heads=12, hidden_size=384)
    fused.convert_float_to_float16()
    fused.save_model_to_file(named("minilm_fused"))


def main(folder):
    def named(name):
        return str(folder / f"{name}.onnx")

    folder.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    for name, (repository, file) in DOWNLOADS.items():
        shutil.copy(hf_hub_download(repository, file), named(name))
    vision(named)
    language(named)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
