"""Kokoro's sizes and rates."""

SAMPLE_RATE_HZ = 24_000
SAMPLES_PER_FRAME = 600  # durations are whole frames
STEPS_PER_FRAME = 2  # of pitch and energy
SAMPLES_PER_STEP = SAMPLES_PER_FRAME // STEPS_PER_FRAME
COARSE_PER_FRAME = 20  # the vocoder's features, between its two upsamplings
MAX_FRAMES = 2000

# The short transform at each end of the decoder.
FFT_SAMPLES = 20
HOP_SAMPLES = 5
BINS = FFT_SAMPLES // 2 + 1
HOPS_PER_FRAME = SAMPLES_PER_FRAME // HOP_SAMPLES

VOCABULARY_SIZE = 178
BOUNDARY_ID = 0  # the token at each end
MAX_TOKENS = 512
MAX_PHONEMES = MAX_TOKENS - 2

STYLE_SIZE = 128  # a voice's row is two styles: timbre, then prosody
VOICE_SHAPE = (MAX_PHONEMES, 2 * STYLE_SIZE)  # a row for each count of phonemes

_VOICE_NAMES = """
    af_alloy af_aoede af_bella af_heart af_jessica af_kore af_nicole af_nova af_river af_sarah af_sky
    am_adam am_echo am_eric am_fenrir am_liam am_michael am_onyx am_puck am_santa bf_alice bf_emma
    bf_isabella bf_lily bm_daniel bm_fable bm_george bm_lewis ef_dora em_alex em_santa ff_siwis hf_alpha
    hf_beta hm_omega hm_psi if_sara im_nicola jf_alpha jf_gongitsune jf_nezumi jf_tebukuro jm_kumo pf_dora
    pm_alex pm_santa zf_xiaobei zf_xiaoni zf_xiaoxiao zf_xiaoyi zm_yunjian zm_yunxi zm_yunxia zm_yunyang
"""
PUBLISHED_VOICES = tuple(_VOICE_NAMES.split())
