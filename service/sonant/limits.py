"""Every limit on input. Each is set above real use, and stated in docs/operations.md."""

MIB = 1024 * 1024

# Request bodies. Uploads are spooled to disk; JSON is held in memory.
MAX_UPLOAD_BYTES = 4096 * MIB
MAX_JSON_BYTES = 32 * MIB
MIN_FREE_DISK_BYTES = 256 * MIB  # requests' temporary files always leave this much

# Audio in
MAX_AUDIO_SECONDS = 24 * 3600
MAX_CHANNELS = 64
MIN_SAMPLE_RATE = 1_000
MAX_SAMPLE_RATE = 768_000
MIN_HOP_SECONDS = 0.1
MAX_WINDOWS = 20_000
MAX_BACKLOG_SECONDS = 30  # of live audio that waits to be heard

# Text to embed, labels and search
MAX_TEXTS = 2048
MAX_LABELS = 2048
MAX_HITS = 1000
MAX_CAPTION_CHARACTERS = 16_000  # far more than the text encoder's tokens hold; refused before tokenizing
MAX_SCORES = 1_000_000  # windows times labels, in one reply
MAX_EXCERPT_SECONDS = 60
MAX_SEARCH_EXAMPLES = 64

# Events
MAX_EXAMPLES = 100  # clips in one request
MAX_EXAMPLE_SECONDS = 60
MAX_EVENTS = 200_000  # in one reply that is not streamed

# Speech
MAX_TEXT_CHARACTERS = 5_000_000
MIN_SPEED = 0.25
MAX_SPEED = 4.0
MAX_PAUSE_SECONDS = 60
MIN_SPEECH_RATE = 8_000
MAX_SPEECH_RATE = 96_000
MAX_BLEND_VOICES = 64
MAX_TEXT_VOICES = 256
MIN_LOUDNESS_LUFS = -50
MAX_LOUDNESS_LUFS = -14
MAX_LEXICON_ENTRIES = 10_000  # in one request
MAX_LEXICON_ENTRY_CHARACTERS = 200
MAX_SSML_DEPTH = 100
MAX_BOOK_BYTES = 128 * MIB  # a book's file, or what is unpacked of an EPUB: its text, styles and cover
MAX_PDF_PAGES = 10_000
MAX_DOCX_TAGS = 10_000_000  # in one part; a novel has some 100,000
MAX_DOWNLOAD_SECONDS = 120
MAX_DOWNLOAD_SILENCE_SECONDS = 20

# A conversation. Past the first two, its oldest items are deleted.
MAX_CONVERSATION_ITEMS = 2000
MAX_CONVERSATION_CHARACTERS = MAX_JSON_BYTES
MAX_RESPONSES_AT_ONCE = 8
MAX_TURN_SILENCE_MS = 10_000

# All the arrays of one .npz, unpacked
MAX_TENSOR_BYTES = 256 * MIB
