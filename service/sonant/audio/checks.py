"""Checks of a recording's rate, channels and length against the limits."""

from sonant import limits
from sonant.errors import InvalidInput, LimitExceeded


class NoAudioTrack(InvalidInput):
    """The file is whole, but holds no sound: a silent film."""


def check_layout(rate: int, channels: int) -> None:
    if not limits.MIN_SAMPLE_RATE <= rate <= limits.MAX_SAMPLE_RATE:
        raise LimitExceeded(
            f"The sample rate of {rate:,} Hz is outside the limits of {limits.MIN_SAMPLE_RATE:,} to "
            f"{limits.MAX_SAMPLE_RATE:,} Hz. Resample the audio."
        )
    if not 1 <= channels <= limits.MAX_CHANNELS:
        raise LimitExceeded(
            f"The audio has {channels:,} channels and the limit is {limits.MAX_CHANNELS}. Mix it down."
        )


def check_duration(seconds: float, max_seconds: float) -> None:
    if seconds > limits.MAX_AUDIO_SECONDS:
        raise LimitExceeded(
            f"The audio is longer than the limit of {limits.MAX_AUDIO_SECONDS // 3600} hours. Split it."
        )
    if seconds > max_seconds:
        raise LimitExceeded(
            f"The audio is longer than {max_seconds:,.0f} s, the limit for one reply with these options. "
            "Split it, or ask for less: a larger hop, or fewer labels."
        )
