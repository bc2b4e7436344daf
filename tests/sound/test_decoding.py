"""Files are written by libsndfile and the ffmpeg program, and held against the samples that went in."""

import io
import itertools
import os
import socket
import struct
import subprocess
import threading

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st

from sonant import InvalidInput, LimitExceeded, NotFound, SonantError, limits
from sonant.audio import AudioInfo, NoAudioTrack, decode

RATE = 44_100
TIME = np.arange(2 * RATE) / RATE
# Eight bits are all that it needs, so that every lossless format holds it exactly.
STEREO = np.round(60 * np.sin(2 * np.pi * np.outer(TIME + TIME**2 / 9, [300, 710]))) / 128
EXPECTED = soxr.resample(STEREO.mean(axis=1).astype(np.float32), RATE, 48_000)


def samples(source, **options):
    return np.concatenate(list(decode(source, 48_000, **options)))


def written(audio=STEREO, rate=RATE, format="WAV", subtype="PCM_16"):
    file = io.BytesIO()
    soundfile.write(file, audio, rate, subtype, format=format)
    return file.getvalue()


def snr(got, expected):
    count = min(len(got), len(expected))
    noise = np.sum((got[:count] - expected[:count]) ** 2) + 1e-20
    return 10 * np.log10(np.sum(expected[:count] ** 2) / noise)


@pytest.fixture
def ffmpeg(program, tmp_path):
    def convert(name, arguments="", audio=None):
        (tmp_path / "in.wav").write_bytes(audio or written())
        command = [program("ffmpeg"), "-v", "error", "-y", "-i", "in.wav", *arguments.split(), name]
        piped = subprocess.run(command, cwd=tmp_path, check=True, stdout=subprocess.PIPE).stdout
        return piped or (tmp_path / name).read_bytes()

    return convert


LOSSLESS = {
    "WAV": "PCM_U8 PCM_16 PCM_24 PCM_32 FLOAT DOUBLE",
    "WAVEX": "PCM_24 FLOAT",
    "RF64": "PCM_16",
    "W64": "PCM_24",
    "AIFF": "PCM_S8 PCM_16 PCM_24 FLOAT",
    "CAF": "PCM_16 PCM_24 FLOAT ALAC_16",
    "FLAC": "PCM_S8 PCM_16 PCM_24",
    "AU": "PCM_16",
}


@pytest.mark.parametrize(
    "form", [(name, kind) for name in LOSSLESS for kind in LOSSLESS[name].split()], ids=str
)
def test_every_lossless_form_gives_the_same_samples(form):
    audio = STEREO if form[1] in ("FLOAT", "DOUBLE") else (STEREO * 32768).astype(np.int16)
    got = samples(written(audio, RATE, *form))
    np.testing.assert_array_equal(got, samples((STEREO, RATE)))
    np.testing.assert_allclose(got, EXPECTED, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("a.mp3", "-b:a 192k"),
        ("a.ogg", "-q:a 8"),
        ("a.opus", "-b:a 192k"),
        ("a.m4a", "-b:a 192k"),
        ("a.m4a", "-c:a alac"),
        ("-", "-b:a 192k -f webm -live 1"),
        ("-", "-f wav"),
        ("-", "-f flac"),
        ("a.wav", "-c:a pcm_mulaw"),
        ("a.wav", "-c:a pcm_s64le"),
        ("a.mp3", "-f lavfi -i color=d=0.04 -map 0 -map 1 -c:v png -b:a 192k"),
        ("a.mp4", "-f lavfi -i testsrc=d=2:r=5:s=64x64 -c:v mpeg4 -b:a 192k"),
        ("a.mov", "-f lavfi -i testsrc=d=2:r=5:s=640x480 -c:v mjpeg -c:a pcm_s16be"),
    ],
)
def test_what_phones_browsers_and_pipes_write(ffmpeg, name, arguments):
    got = samples(ffmpeg(name, arguments))
    assert abs(len(got) - len(EXPECTED)) < 2048
    assert snr(got, EXPECTED) > 20


@pytest.mark.parametrize("name", ["a.ac3", "a.avi", "a.flv", "a.mkv", "a.ts", "a.tta", "a.wv", "a.wma"])
def test_rarer_formats(ffmpeg, name):
    got = samples(ffmpeg(name, "-b:a 192k"))
    assert abs(len(got) - len(EXPECTED)) < 4096
    # Some of them do not record their codec's delay.
    middle = EXPECTED[24_000:48_000]
    start = np.correlate(got[20_000:52_000], middle).argmax() + 20_000
    assert snr(got[start:], middle) > 20


@pytest.mark.parametrize(("header", "frame_bytes"), [(b"#!AMR\n", 12), (b"#!AMR-WB\n", 17)])
def test_amr(ffmpeg, header, frame_bytes):
    """FFmpeg has no AMR encoder. In RFC 4867, any bits after a frame's type are 20 ms of sound."""
    random = np.random.default_rng(0)
    amr = header + b"".join(b"\x04" + random.bytes(frame_bytes) for _ in range(100))
    got = samples(amr)
    assert len(got) == 2 * 48_000
    assert snr(got, samples(ffmpeg("a.wav", "-c:a pcm_f32le", audio=amr))) > 20


def test_a_pipe_with_the_index_at_the_end(ffmpeg):
    movie = ffmpeg("a.m4a", "-c:a alac")
    assert movie.index(b"moov") > movie.index(b"mdat")
    reading, writing = os.pipe()

    def feed():
        with os.fdopen(writing, "wb") as pipe:
            pipe.write(movie)

    threading.Thread(target=feed).start()
    with os.fdopen(reading, "rb") as pipe:
        np.testing.assert_allclose(samples(pipe), EXPECTED, atol=1e-6)


@pytest.mark.parametrize("name", ["a.mp3", "a", "a.m3u8", "concat:a|b", "a%d.png"])
def test_the_name_plays_no_part(tmp_path, name):
    (tmp_path / name).write_bytes(written(format="FLAC"))
    np.testing.assert_allclose(samples(tmp_path / name), EXPECTED, atol=1e-6)


@pytest.mark.parametrize("length", [0, 0x7FFFFFFF, 0xFFFFFFFF])
def test_a_wav_whose_header_has_no_length(length):
    wav = bytearray(written())
    for place in (4, wav.index(b"data") + 4):
        struct.pack_into("<I", wav, place, length)
    np.testing.assert_allclose(samples(bytes(wav)), EXPECTED, atol=1e-6)


def test_a_recording_cut_off_within_a_sample_keeps_what_it_has():
    for cut in (44 + 4 * 16_384 + 1, 44 + 4 * 20_000 + 3):
        assert snr(samples(written()[:cut]), EXPECTED) > 40


@pytest.mark.parametrize("channels", [1, 3, 6, 8, 9, 64])
@pytest.mark.parametrize("format", ["WAV", "OGG", "CAF"])
def test_any_channel_count(channels, format):
    audio = np.outer(STEREO[:9600, 0], np.linspace(1, 0.2, channels))
    file = written(audio, 48_000, format, "VORBIS" if format == "OGG" else "FLOAT")
    assert snr(samples(file), soundfile.read(io.BytesIO(file), always_2d=True)[0].mean(axis=1)) > 60


@pytest.mark.parametrize(
    ("name", "second"),
    [
        ("a.mp3", ""),
        ("a.ogg", ""),
        ("a.opus", ""),
        ("a.mp3", "-ar 24000 -ac 1"),
        ("a.aac", "-ar 24000 -ac 1"),
    ],
)
def test_joined_files_are_heard_to_the_end(ffmpeg, name, second):
    joined = ffmpeg(name) + ffmpeg(name, second)
    assert len(samples(joined)) / 48_000 == pytest.approx(4, abs=0.25)


def test_tags_in_an_old_encoding_and_after_the_sound(ffmpeg):
    wav = ffmpeg("a.wav", "-metadata title=cafe").replace(b"cafe", "café".encode("latin-1"))
    np.testing.assert_allclose(samples(wav), EXPECTED, atol=1e-6)
    for name in ("a.mp3", "a.flac"):
        assert snr(samples(ffmpeg(name) + b"TAG" + b"A title".ljust(125, b"\0")), EXPECTED) > 20


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.mp3", "a.m4a", "a.ogg", "a.opus", "a.webm"])
def test_starting_late_gives_the_same_samples_as_reading_through(ffmpeg, name):
    file = ffmpeg(name, audio=written(np.tile(STEREO[:-777], (3, 1))))
    whole, late = samples(file), samples(file, start=4.0)
    assert abs(len(late) - (len(whole) - 192_000)) <= 48  # WebM's clock counts milliseconds
    assert max(snr(late, whole[192_000 + lag :]) for lag in range(-48, 49)) > 25


def test_playlists_are_not_followed(tmp_path):
    (tmp_path / "other.wav").write_bytes(written())
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/other.wav"
        for target in ("other.wav", tmp_path / "other.wav", url):
            for name, text in {
                "list.m3u8": f"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{target}\n#EXT-X-ENDLIST\n",
                "list.ffconcat": f"ffconcat version 1.0\nfile '{target}'\n",
            }.items():
                (tmp_path / name).write_text(text)
                with pytest.raises(InvalidInput, match="not audio"):
                    samples(tmp_path / name)
        with pytest.raises(NotFound):
            samples(url)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize(
    ("source", "error", "cause"),
    [
        (b"", InvalidInput, "empty"),
        (b"Dear diary, " * 100, InvalidInput, "not audio"),
        (written()[:20], InvalidInput, "damaged"),
        (written(format="FLAC")[:-9000], InvalidInput, "cut short"),
        (written(np.zeros(0)), InvalidInput, "no samples"),
        (written(np.array([0, np.nan, 0]), subtype="FLOAT"), InvalidInput, "not finite"),
        (written(np.array([0, -np.inf, 0]), subtype="FLOAT"), InvalidInput, "not finite"),
        (written(np.array([0, 1e300, 0]), subtype="DOUBLE"), InvalidInput, "out of range"),
        (written(np.zeros(99), 2), LimitExceeded, "sample rate"),
        (written(np.zeros(99), 10_000_000), LimitExceeded, "sample rate"),
        (written(np.zeros((99, 65))), LimitExceeded, "channels"),
        ((np.zeros((65, 48_000)), 48_000), LimitExceeded, "channels"),
        ((np.zeros((2, 2, 2)), 48_000), InvalidInput, "shaped"),
        (np.zeros(99), InvalidInput, "rate"),
        (iter([np.zeros(99)]), InvalidInput, "rate"),
        ((iter([]), 8000), InvalidInput, "no samples"),
        ((iter([b"ab"]), 8000), InvalidInput, "shaped"),
        ((iter([np.zeros(9)]), 8), LimitExceeded, "sample rate"),
        ((iter([np.zeros(9), np.zeros((9, 2))]), 8000), InvalidInput, "2 channels"),
        ((iter([np.zeros(9), np.zeros(9, np.int16)]), 8000), InvalidInput, "one type"),
        ((iter([np.full(70_000, -999, np.int32), np.int32([2**30])]), 8000), InvalidInput, "full scale"),
        (([np.zeros(9), np.zeros(8)], 8000), InvalidInput, r"iter\(blocks\)"),
        ("no such file.wav", NotFound, "no such file"),
        (".", InvalidInput, "directory"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_audio_gets_its_cause(source, error, cause):
    with pytest.raises(error, match=cause):
        samples(source)


def test_a_silent_film(ffmpeg):
    with pytest.raises(NoAudioTrack, match="no audio track"):
        samples(ffmpeg("a.mp4", "-f lavfi -i testsrc=d=1:s=64x64 -an -c:v mpeg4"))


@pytest.mark.parametrize("claimed_samples", [None, 0, 1000])
def test_days_of_silence_are_refused_within_the_first_minutes(ffmpeg, claimed_samples):
    arguments = "-f lavfi -i anullsrc=r=1000:cl=mono:n=65535:d=100000 -map 1 -frame_size 65535"
    flac = bytearray(ffmpeg("a.flac", arguments))
    if claimed_samples is not None:
        struct.pack_into(">I", flac, 22, claimed_samples)
    heard = 0
    with pytest.raises(LimitExceeded, match=f"{limits.MAX_AUDIO_SECONDS // 3600} hours"):
        for block in decode(bytes(flac), 48_000):
            heard += len(block) / 48_000
    assert heard < 200


def test_a_long_file_with_no_length_in_its_header_is_read_whole(ffmpeg):
    audio = np.random.default_rng(0).integers(-9999, 9999, 8000 * 100, dtype=np.int16)
    flac = ffmpeg("-", "-f flac", written(audio, 8000))
    np.testing.assert_array_equal(samples(flac), samples((audio, 8000)))


FORMS = [("WAV", "FLOAT"), ("AIFF", "PCM_16"), ("CAF", "ALAC_16"), ("FLAC", "PCM_16"), ("OGG", "VORBIS")]
WHOLE = [written(STEREO[:9000], RATE, *form) for form in [*FORMS, ("MP3", "MPEG_LAYER_III")]]


@given(
    st.sampled_from(range(len(WHOLE))),
    st.lists(st.tuples(st.integers(0, 100) | st.integers(0, 10**6), st.integers(0, 255)), min_size=1),
    st.floats(0, 1) | st.just(1),
)
def test_damage_gives_finite_samples_or_our_own_error(which, changes, kept):
    file = bytearray(WHOLE[which])
    for place, value in changes:
        file[place % len(file)] = value
    try:
        got = samples(bytes(file[: int(len(file) * kept)]))
    except SonantError as error:
        assert error.status in (400, 413)
    else:
        assert len(got) and np.isfinite(got).all()


NOISE = np.random.default_rng(0).normal(0, 0.1, 8 * 48_000)


@pytest.mark.parametrize("junk", [bytes(4400), np.random.default_rng(0).bytes(4400)], ids=["zeros", "noise"])
@pytest.mark.parametrize("name", ["a.mp3", "a.aac", "a.ac3", "a.m4a", "a.ogg", "a.opus", "a.flac", "a.ts"])
def test_sound_after_damage_keeps_its_time(ffmpeg, name, junk):
    file = bytearray(ffmpeg(name, audio=written(NOISE, 48_000)))
    info = AudioInfo()
    whole = samples(bytes(file), info=info)
    assert not info.losses
    file[len(file) // 2 : len(file) // 2 + len(junk)] = junk
    got = samples(bytes(file), info=info)
    late = np.correlate(got[-24_000:], whole[-14_000:-10_000]).argmax() - 10_000 + len(got) - len(whole)
    assert abs(late) / 48_000 < 0.03
    silent_seconds = np.count_nonzero(got == 0) / 48_000
    assert 0 < info.lost_seconds == pytest.approx(silent_seconds, abs=0.05)
    np.testing.assert_allclose(samples(bytes(file), start=6.0, seeks=False), got[6 * 48_000 :], atol=1e-6)


@pytest.mark.parametrize("name", ["a.mp3", "a.aac", "a.ogg"])
def test_tags_between_joined_files_are_no_damage(ffmpeg, name):
    info = AudioInfo()
    samples(ffmpeg(name, f"-metadata title={'a' * 5000}") * 2, info=info)
    assert not info.losses


SHORTS = (STEREO * 32768).astype(np.int16)


@pytest.mark.parametrize(
    "given",
    [
        STEREO.T,
        STEREO.tolist(),
        STEREO.astype(">f4"),
        (STEREO * 128 + 128).astype(np.uint8),
        SHORTS.tolist(),
        SHORTS.astype(np.int64),
        SHORTS.astype(np.int32) << 16,
        SHORTS.astype(np.int64) << 48,
    ],
    ids=lambda given: str(getattr(given, "dtype", "list")),
)
def test_samples_whose_scale_is_clear(given):
    np.testing.assert_allclose(samples((given, float(RATE))), EXPECTED, atol=1e-6)


def test_int32_that_holds_16_bits_is_told_from_a_faint_24_bit_recording():
    values = np.array([0, 1001, -1280], np.int32)
    np.testing.assert_array_equal(samples((values, 48_000)), values / 2**15)
    np.testing.assert_array_equal(samples((values & ~255, 48_000)), (values & ~255) / 2**31)


@pytest.mark.parametrize("given", [[0, 1, -1], [128, 255, 0], [0, 65_535], [-(2**23), 2**22]], ids=str)
def test_samples_whose_scale_is_unclear_are_refused(given):
    with pytest.raises(InvalidInput, match="full scale"):
        samples((given, RATE))


def test_no_channel_is_lost():
    noise = NOISE[:200_000]
    np.testing.assert_allclose(samples((np.stack([noise, -noise], 1), 48_000)), noise, atol=1e-6)
    array = np.random.default_rng(1).normal(0, 1e-4, (len(noise), 8))
    array[:, 5] = noise
    assert snr(samples((array, 48_000)), noise) > 40
    np.testing.assert_allclose(samples((array, 48_000), channel=6), noise, atol=1e-6)
    for channel, cause in [(9, "the audio has 8"), (0, "counted from 1")]:
        with pytest.raises(InvalidInput, match=cause):
            samples((array, 48_000), channel=channel)


@given(st.lists(st.sampled_from([1, -1, 0, 0.5, -0.3, 0.02, -0.001]), min_size=2, max_size=9))
def test_one_sound_at_any_gains_loses_at_most_6_db(gains):
    mixed = samples((np.outer(NOISE[:9000], gains), 48_000))
    assert mixed.std() >= 0.49 * NOISE[:9000].std() * np.abs(gains).max()


@pytest.mark.parametrize("rate", [8_000, 16_000, RATE])
def test_the_caller_names_the_rate(rate):
    info = AudioInfo()
    got = np.concatenate(list(decode(written(), rate, info=info)))
    np.testing.assert_allclose(got, soxr.resample(STEREO.mean(axis=1), RATE, rate), atol=1e-5)
    assert (info.duration, info.sample_rate) == (2, RATE)


# The second channel turns over midway, so that the mix depends on where its blocks are cut.
TURNING = np.stack([NOISE, NOISE * np.sign(100_000 - np.arange(len(NOISE)))], axis=1)[:200_000]
WIDENED = (TURNING * 2**15).astype(np.int64)


@given(
    st.sampled_from(
        [TURNING, TURNING[:, 0], WIDENED, WIDENED.astype(np.int16), WIDENED.astype(np.int32) << 16]
    ),
    st.lists(st.integers(0, 3) | st.integers(0, len(TURNING))).map(sorted),
    st.sampled_from([16_000, RATE, 48_000]),
    st.sampled_from([0, 1.5]),
)
def test_blocks_cut_anywhere_give_what_the_whole_array_does(whole, cuts, rate, start):
    got = samples((iter(np.split(whole, cuts)), rate), start=start)
    np.testing.assert_array_equal(got, samples((whole, rate), start=start))


def test_blocks_may_have_their_channels_first_or_share_one_buffer():
    file, expected = written(TURNING, subtype="DOUBLE"), samples((TURNING, RATE))
    refilled = soundfile.blocks(io.BytesIO(file), out=np.empty((999, 2)))
    np.testing.assert_array_equal(samples((refilled, RATE)), expected)
    np.testing.assert_array_equal(samples((iter(np.split(TURNING.T, [500, 501], axis=1)), RATE)), expected)


@pytest.mark.parametrize(("shape", "most_read"), [((160,), 1), ((16_384, 2), 4)])
def test_an_endless_source_is_read_only_as_far_as_needed(shape, most_read):
    read = itertools.count()
    assert len(next(decode(((np.zeros(shape) for _ in read), 16_000), 16_000)))
    assert next(read) == most_read


class Watched(io.BytesIO):
    bytes_read = 0

    def read(self, size):
        self.bytes_read += len(data := super().read(size))
        return data


def most_read_for_a_block(content):
    file, counts = Watched(content), []
    for _ in decode(file, 48_000):
        counts.append(file.bytes_read)
    return np.diff(counts).max()  # after the first, which opens the file


def test_the_caller_can_pause_while_a_file_is_measured(ffmpeg):
    flac = ffmpeg("-", "-f flac -frame_size 64", written(np.tile(NOISE, 8), 8000))  # it declares no length
    assert most_read_for_a_block(flac) < len(flac) / 10


def test_the_caller_can_pause_in_a_long_damaged_stretch(ffmpeg):
    movie = bytearray(ffmpeg("a.m4a", "-c:a alac", written(np.tile(NOISE, 8), 48_000)))
    movie[300_000:-300_000] = b"\xa0" * (len(movie) - 600_000)
    assert most_read_for_a_block(movie) < len(movie) / 10


def test_the_caller_can_pause_in_a_film_whose_sound_ends_early(ffmpeg):
    movie = ffmpeg("a.mkv", "-f lavfi -i color=d=80:r=2:s=640x480 -c:v rawvideo -c:a flac")
    assert most_read_for_a_block(movie) < len(movie) / 3


def with_empty_packets(ogg):
    """An Ogg file with an empty packet after each of its sound's, as some muxers leave them."""
    pages = []
    while ogg:
        header, sizes = bytearray(ogg[:26]), ogg[27 : 27 + ogg[26]]
        body, ogg = (rest := ogg[27 + len(sizes) :])[: sum(sizes)], rest[sum(sizes) :]
        if any(header[6:14]):  # the codec's headers have no position
            sizes = b"".join(bytes([size] if size == 255 else [size, 0]) for size in sizes)
        header[22:26], checksum = bytes(4), 0
        page = header + bytes([len(sizes)]) + sizes + body
        for byte in page:
            checksum ^= byte << 24
            for _ in range(8):
                checksum = checksum << 1 ^ (0x104C11DB7 if checksum >> 31 else 0)
        page[22:26] = struct.pack("<I", checksum)
        pages.append(page)
    return b"".join(pages)


@pytest.mark.parametrize("codec", ["libvorbis", "flac"])
def test_empty_packets_are_neither_damage_nor_time(ffmpeg, codec):
    ogg, info = ffmpeg("a.ogg", f"-c:a {codec} -page_duration 300000"), AudioInfo()
    got = samples(with_empty_packets(ogg), info=info)
    assert (info.duration, info.lost_seconds) == (pytest.approx(2, abs=0.03), 0)
    assert snr(got[:90_000], EXPECTED) > 20
    assert len(samples(with_empty_packets(ogg), start=1.1)) / 48_000 == pytest.approx(0.9, abs=0.05)


def test_a_track_that_begins_late_in_a_broadcast_is_passed_over(ffmpeg):
    first = ffmpeg("a.ts", "-b:a 384k", written(np.tile(NOISE, 4), 48_000))
    second = ffmpeg("b.ts", f"{'-map 0:a ' * 12}-ar 48000 -ac 1")
    assert len(samples(first + second + first)) / 48_000 == pytest.approx(66, abs=0.2)
