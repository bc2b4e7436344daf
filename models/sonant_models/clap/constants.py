"""The audio and text settings that CLAP's checkpoint was trained with."""

SAMPLE_RATE_HZ = 48_000
FFT_SAMPLES = 1024
MEL_BANDS = 64
MEL_RANGE_HZ = (50, 14_000)
WINDOW_FRAMES = 1001
SILENCE_DB = -100  # the floor of the spectrogram
MAX_TOKENS = 512
VOCABULARY_SIZE = 50_265
EMBEDDING_SIZE = 512
LOGIT_SCALE = 27.84624  # exp(logit_scale_a)
PADDING_ID = -1  # in the padded encoder; no token has it
