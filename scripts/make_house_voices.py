"""Make the voices that ship in the package: `default`, and one for each of OpenAI's voice names.

Usage: python scripts/make_house_voices.py FOLDER

FOLDER holds Kokoro's voices as NAME.bin (by hexgrad, Apache-2.0). A name must always mean the same voice, so
add to this table but never change a row.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from sonant.settings import Settings
from sonant.speech.voices import HOUSE_FILE, Voices

BLENDS = {
    "default": "af_heart(6)+af_bella(3)+af_sarah(1)",
    "alloy": "af_alloy(2)+af_heart(1)",
    "ash": "am_michael(2)+am_fenrir(1)",
    "ballad": "bm_george(1)+bm_fable(1)",
    "cedar": "am_michael(1)+am_puck(1)",
    "coral": "af_bella(2)+af_aoede(1)",
    "echo": "am_echo(2)+am_michael(1)",
    "fable": "bm_fable(3)+bm_daniel(1)",
    "marin": "af_heart(2)+af_kore(1)",
    "nova": "af_nova(2)+af_bella(1)",
    "onyx": "am_onyx(3)+am_michael(1)",
    "sage": "af_sarah(2)+af_kore(1)",
    "shimmer": "af_sky(1)+af_aoede(1)",
    "verse": "am_puck(2)+am_fenrir(1)",
}
# A voice changes smoothly from row to row, so a few terms of its SVD hold it in 6% of the space.
RANK = 10
MIN_SNR_DB = 80


def main(folder: Path) -> None:
    if not HOUSE_FILE.exists():
        np.savez(HOUSE_FILE, names=[], languages=[], blends=[], rows=[], bases=[])
    with tempfile.TemporaryDirectory() as no_saved_voices:
        voices = Voices(Settings(voices_dir=folder, data_dir=Path(no_saved_voices)))
        styles = np.stack([voices.style(blend) for blend in BLENDS.values()])
        languages = [voices.language_of(blend) for blend in BLENDS.values()]
    left, sizes, right = np.linalg.svd(styles.astype(np.float64), full_matrices=False)
    rows = (left[:, :, :RANK] * sizes[:, None, :RANK]).astype(np.float32)
    bases = right[:, :RANK].astype(np.float32)
    snr = 10 * np.log10(np.square(styles).sum((1, 2)) / np.square(styles - rows @ bases).sum((1, 2))).min()
    if snr < MIN_SNR_DB:
        sys.exit(f"Rank {RANK} keeps only {snr:.0f} dB of a voice. Raise RANK.")
    blends = list(BLENDS.values())
    np.savez(HOUSE_FILE, names=list(BLENDS), languages=languages, blends=blends, rows=rows, bases=bases)
    print(f"Wrote {len(BLENDS)} voices to {HOUSE_FILE}, each right to {snr:.0f} dB or better.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
