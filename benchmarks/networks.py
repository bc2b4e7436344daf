"""Three trained networks, converted from torch by coremltools: milrun's answers and times beside torch's.

Usage: python benchmarks/networks.py [--rounds N] [--packages FOLDER] [NETWORK ...]
"""

import argparse
import re
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from harness import Contestant, print_table, take_turns

REQUIRED_SNR_DB = 60
RESNET_NAMES = {  # from timm's names to transformers'
    r"^conv1": "resnet.embedder.embedder.convolution",
    r"^bn1": "resnet.embedder.embedder.normalization",
    r"^fc": "classifier.1",
    r"^layer(\d)": lambda match: f"resnet.encoder.stages.{int(match[1]) - 1}.layers",
    r"conv(\d)": lambda match: f"layer.{int(match[1]) - 1}.convolution",
    r"bn(\d)": lambda match: f"layer.{int(match[1]) - 1}.normalization",
    r"downsample\.0": "shortcut.convolution",
    r"downsample\.1": "shortcut.normalization",
}


def resnet18():
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file
    from transformers import ResNetConfig, ResNetForImageClassification

    weights = load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
    for pattern, replacement in RESNET_NAMES.items():
        weights = {re.sub(pattern, replacement, name): value for name, value in weights.items()}
    config = ResNetConfig(
        layer_type="basic", depths=[2] * 4, hidden_sizes=[64, 128, 256, 512], num_labels=1000
    )
    model = ResNetForImageClassification(config)
    model.load_state_dict(weights)
    return model, {"pixel_values": np.random.default_rng(0).standard_normal((1, 3, 224, 224), np.float32)}


def minilm():
    from transformers import AutoModel, AutoTokenizer

    name = "sentence-transformers/all-MiniLM-L6-v2"
    text = "A dog barks twice at the rain, and somewhere a clock ticks on. " * 7
    tokens = AutoTokenizer.from_pretrained(name)([text], padding="max_length", max_length=128)
    inputs = {key: np.array(tokens[key], np.int32) for key in ("input_ids", "token_type_ids")}
    # transformers would make these two itself, with ops that coremltools 9.0 cannot convert.
    inputs["position_ids"] = np.arange(128, dtype=np.int32)[None]
    inputs["attention_mask"] = np.where(tokens["attention_mask"], 0, -1e4).astype(np.float32)[:, None, None]
    return AutoModel.from_pretrained(name), inputs


def whisper():
    from transformers import WhisperFeatureExtractor, WhisperModel

    name = "openai/whisper-tiny"
    chirp = np.sin(800 * np.linspace(0, 30, 480_000) ** 2)
    features = WhisperFeatureExtractor.from_pretrained(name)(chirp, sampling_rate=16_000, return_tensors="np")
    return WhisperModel.from_pretrained(name).encoder, {"input_features": features["input_features"]}


NETWORKS = {"resnet18": resnet18, "minilm": minilm, "whisper": whisper}


def in_torch(name, folder):
    """Saves the converted package and its inputs, unless `folder` has them."""
    import torch

    model, inputs = NETWORKS[name]()

    class FirstOutput(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.model = model

        def forward(self, *tensors):
            return self.model(**dict(zip(inputs, tensors, strict=True)))[0]

    network, tensors = FirstOutput().eval(), tuple(map(torch.from_numpy, inputs.values()))
    if not (folder / f"{name}.npz").exists():
        import coremltools as ct

        with torch.no_grad():
            traced = torch.jit.trace(network, tensors)
        ct.convert(
            traced,
            inputs=[ct.TensorType(key, array.shape, array.dtype) for key, array in inputs.items()],
            outputs=[ct.TensorType("output")],
            compute_precision=ct.precision.FLOAT32,
            minimum_deployment_target=ct.target.iOS17,
            skip_model_load=True,
        ).save(str(folder / f"{name}.mlpackage"))
        np.savez(folder / f"{name}.npz", **inputs)
    return torch.inference_mode()(lambda: network(*tensors).numpy())


def in_milrun(name, folder):
    import milrun

    model, inputs = milrun.load(folder / f"{name}.mlpackage"), dict(np.load(folder / f"{name}.npz"))
    return lambda: model.predict(inputs)["output"]


def compare(name, folder, rounds):
    with (
        Contestant("networks:in_torch", name, folder, peer=True) as theirs,
        Contestant("networks:in_milrun", name, folder) as ours,
    ):
        seconds = take_turns({"milrun": ours, "torch": theirs}, rounds, burst=3)
    snr = 20 * np.log10(np.linalg.norm(theirs.result) / np.linalg.norm(theirs.result - ours.result))
    if not snr >= REQUIRED_SNR_DB:
        sys.exit(f"{name} agrees with torch to only {snr:.0f} dB")
    times = (f"{each * 1000:,.1f} ms" for each in seconds.values())
    return name, f"{snr:.0f} dB", *times, f"{seconds['torch'] / seconds['milrun']:.2f}x"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("networks", nargs="*", default=list(NETWORKS), help=", ".join(NETWORKS))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--packages", type=Path, help="keep the converted packages in this folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.packages or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        rows = map(partial(compare, folder=folder, rounds=options.rounds), options.networks)
        print_table(("network", "agreement (SNR)", "milrun", "torch", "speed-up"), rows)


if __name__ == "__main__":
    main()
