"""What is spoken and how it is compared, for the tests and the script that records ONNX Runtime's speech."""

import librosa
import numpy as np

RANGE_DB = 60  # under the peak
CASES = {
    "one sound": ("ˈA", 1),
    "slow": ("həlˈO wˈɜɹld.", 0.7),
    "fast": ("ðə kwˈɪk bɹˈWn fˈɑks ʤˈʌmps ˈOvəɹ ðə lˈAzi dˈɔɡ.", 1.5),
    "long": (
        "ɪt wʌz ðə bˈɛst ʌv tˈImz, ɪt wʌz ðə wˈɜɹst ʌv tˈImz, ɪt wʌz ði ˈAʤ ʌv wˈɪzdəm, "
        "ɪt wʌz ði ˈAʤ ʌv fˈulɪʃnəs, ɪt wʌz ði ˈɛpək ʌv bəlˈif, wˈʌz ɪt ðə spɹˈɪŋ ʌv hˈOp?",
        1.2,
    ),
}


def log_mel(samples):
    """Spectra are compared, not waveforms, since small errors of pitch add up in the phase."""
    power = librosa.feature.melspectrogram(y=samples, sr=24_000, n_fft=1024, hop_length=256, n_mels=80)
    return 10 * np.log10(power.clip(min=1e-20))
