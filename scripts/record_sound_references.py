"""Record what librosa and transformers give for the sound tests' inputs. Run it with the peers' Python.

python scripts/record_sound_references.py ../shared/sounds
"""

import runpy
import sys
from pathlib import Path

import librosa
import numpy as np
import torch
from transformers import ClapModel, ClapProcessor

TESTS = Path(__file__).resolve().parents[1] / "tests" / "sound"
CLAP = {"pretrained_model_name_or_path": "laion/clap-htsat-fused"}
CLAP["revision"] = "365dea6ef167def6676140ed93bbc43f84dabb28"


def main(sounds: Path) -> None:
    torch.set_grad_enabled(False)
    model, processor = ClapModel.from_pretrained(**CLAP).eval(), ClapProcessor.from_pretrained(**CLAP)
    made = runpy.run_path(str(TESTS / "made_sounds.py"))

    def hear(samples: np.ndarray) -> torch.Tensor:
        inputs = processor.feature_extractor(samples, sampling_rate=48_000, return_tensors="pt")
        output = model.audio_model(inputs["input_features"].float(), is_longer=torch.tensor([[False]]))
        return torch.nn.functional.normalize(model.audio_projection(output.pooler_output))[0]

    def read(texts: list[str]) -> torch.Tensor:
        output = model.text_model(**processor.tokenizer(texts, padding=True, return_tensors="pt"))
        return torch.nn.functional.normalize(model.text_projection(output.pooler_output))

    def scores(vectors: torch.Tensor, labels: list[str]) -> torch.Tensor:
        captions = read([f"This is a sound of {label}." for label in labels])
        return (vectors @ captions.T * model.logit_scale_a.exp()).softmax(-1)

    clips = torch.stack(
        [
            hear(librosa.resample(samples, orig_sr=rate, target_sr=48_000))
            for samples, rate in made["CLIPS"].values()
        ]
    )
    paths = sorted(sounds.glob("*/*.ogg"))
    real = torch.stack([hear(librosa.load(path, sr=48_000)[0]) for path in paths])
    labels = sorted({path.parent.name for path in paths})
    guesses = scores(real, [label.replace("_", " ") for label in labels]).argmax(-1)
    np.savez_compressed(
        TESTS / "references.npz",
        clips=clips.numpy(),
        scores=scores(clips, made["LABELS"]).numpy(),
        texts=read(made["TEXTS"]).numpy(),
        shared_names=[f"{path.parent.name}/{path.name}" for path in paths],
        shared_vectors=real.half().numpy(),
        shared_correct=sum(
            labels[guess] == path.parent.name for guess, path in zip(guesses, paths, strict=True)
        ),
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
