"""Any recording as a stream of mono samples, at the rate that the caller names. It knows no model."""

from sonant.audio.channels import Samples
from sonant.audio.checks import NoAudioTrack
from sonant.audio.decoding import AudioInfo, Source, decode

__all__ = ["AudioInfo", "NoAudioTrack", "Samples", "Source", "decode"]
