"""Every limit on input. Each is set above real use, and stated in docs/operations.md."""

MIB = 1024 * 1024

# Request bodies. Uploads are spooled to disk; JSON is held in memory.
MAX_UPLOAD_BYTES = 4096 * MIB
MAX_JSON_BYTES = 64 * MIB

# Audio in
MAX_AUDIO_SECONDS = 24 * 3600
MAX_CHANNELS = 64
MIN_SAMPLE_RATE = 1_000
MAX_SAMPLE_RATE = 768_000
MIN_HOP_SECONDS = 0.1
MAX_WINDOWS = 20_000

# Text to embed, labels and search
MAX_TEXTS = 2048
MAX_LABELS = 2048
MAX_HITS = 1000

# Speech
MAX_TEXT_CHARACTERS = 5_000_000
MIN_SPEED = 0.25
MAX_SPEED = 4.0
MAX_PAUSE_SECONDS = 60

# All the arrays of one .npz, unpacked
MAX_TENSOR_BYTES = 256 * MIB
