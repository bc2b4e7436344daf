"""Fuzz the text-MIL parser: any text gives a program or a ModelError. Needs atheris.

Usage: python tests/milrun/fuzz_text.py -max_total_time=60 [libFuzzer options]
"""

import struct
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

import milrun

with atheris.instrument_imports(include=["milrun"]):
    from milrun.formats import text

SEED = """program(1.0) [buildInfo = dict<string, string>({{"a", "b"}})] {
func main<ios17>(tensor<fp16, [1, ?]> x) [FlexibleShapeInformation = tuple<string>((
("DefaultShapes", {{"x", [1, 2]}}), ("RangeDims", {{"x", [[1, 1], [2, -1]]}}),
("EnumeratedShapes", {{"k", {{"x", [1, 2]}}}})))] {
tensor<fp16, [2]> w = const()[
val = tensor<fp16, [2]>(BLOBFILE(path = string("@model_path/w"), offset = uint64(0)))];
tensor<uint4, [2]> p = constexpr_cast()[a = tensor<int32, [1, 2]>([[1, -2]]), b = tensor<string, [1]>(["s"])];
fp32 a, bool b = concat(values = (x, w), axis = fp32(0x1.8p-1), interleave = bool(false));
fp32 y = cond(pred = b) yes() { } -> (a) no(fp32 c) { fp32 d = abs(x = c); } -> (d);
} -> (y); }"""


def main():
    with tempfile.TemporaryDirectory() as scratch:
        package, corpus = Path(scratch), Path(scratch, "corpus")
        corpus.mkdir()
        (corpus / "seed").write_text(SEED)
        (package / "w").write_bytes(struct.pack("<IIQQ2e", 0xDEADBEEF, 1, 4, 24, 1.5, -2))
        text.parse(SEED, text.Weights(package, package))

        def parse(data):
            with suppress(milrun.ModelError, OSError):  # `formats.read` turns the second into the first
                text.parse(data.decode(errors="replace"), text.Weights(package, package))

        atheris.Setup([*sys.argv, str(corpus)], parse)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
