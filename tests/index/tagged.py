"""WAV files with tags, written byte by byte from the formats' specifications."""

import struct

import numpy as np


def chunk(name, body):
    return name + struct.pack("<I", len(body)) + body + b"\0" * (len(body) % 2)


def bext(description):
    """EBU Tech 3285: 256 bytes of description, 32 of the recorder's name, and 314 more."""
    return chunk(b"bext", description.ljust(256, b"\0") + b"Acme Recorder".ljust(32 + 314, b"\0"))


def ixml(note):
    fields = b"<IXML_VERSION>1.61</IXML_VERSION><CIRCLED>TRUE</CIRCLED><TAKE>7</TAKE><NOTE>%s</NOTE>" % note
    return chunk(b"iXML", b'<?xml version="1.0" encoding="UTF-8"?><BWFXML>%s</BWFXML>' % fields)


def info(comment):
    return chunk(b"LIST", b"INFO" + chunk(b"ICMT", comment + b"\0"))


def id3(title):
    frame = b"TIT2" + struct.pack(">IH", len(title) + 1, 0) + b"\0" + title
    return chunk(b"id3 ", b"ID3\3\0\0" + struct.pack(">I", len(frame)) + frame)


def wave(period, before=b"", after=b""):
    """A second of a sawtooth. Integers make it the same on every machine."""
    samples = ((np.arange(16_000) % period * 2 - period) * (6000 // period)).astype("<i2").tobytes()
    form = chunk(b"fmt ", struct.pack("<HHIIHH", 1, 1, 16_000, 32_000, 2, 16))
    return chunk(b"RIFF", b"WAVE" + before + form + chunk(b"data", samples) + after)


TAKE = wave(40, bext(b"Harbour foghorn"), ixml(b"windy morning"))
