import json
import subprocess

import numpy as np
import pytest

from sonant import Settings, Synthesizer


@pytest.fixture(scope="session")
def synthesizer():
    return Synthesizer(Settings())


@pytest.fixture(scope="session")
def hello(synthesizer):
    return synthesizer.synthesize("Hello there.")


@pytest.fixture(scope="session")
def decode(program):
    """The samples that the system's FFmpeg finds in a file's bytes. Any complaint of its is a failure."""

    def run(data, rate=24000):
        command = [program("ffmpeg"), "-v", "error", "-i", "-", "-ar", str(rate), "-f", "f32le", "-"]
        result = subprocess.run(command, input=data, capture_output=True, check=True)
        assert result.stderr == b""
        return np.frombuffer(result.stdout, "<f4")

    return run


@pytest.fixture(scope="session")
def probe(program):
    """What ffprobe says of a file's only stream."""

    def run(path):
        command = [program("ffprobe"), "-v", "error", "-show_streams", "-of", "json", path]
        (stream,) = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["streams"]
        return stream

    return run
