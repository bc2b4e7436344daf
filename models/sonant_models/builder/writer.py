"""Writes a MIL program as an mlpackage, without coremltools' native modules: Linux on Arm has none."""

from __future__ import annotations

import json
import struct
import uuid
from pathlib import Path
from typing import Any, BinaryIO
from unittest.mock import patch

import numpy as np
from coremltools.converters.mil.backend.mil import helper, load
from numpy.typing import NDArray

from sonant_models.builder.program import TARGET

_ALIGNMENT_BYTES = 64
_BLOB_MARK = 0xDEADBEEF
_BLOB_FORMAT_VERSION = 2
_BLOB_TYPES = {"float16": 1, "float32": 2, "uint8": 3}
_AUTHOR = "com.apple.CoreML"


class BlobWriter:
    """weight.bin: a header, then a record and the data of each array, all on 64-byte boundaries."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._count = 0
        self._write_header()

    def write(self, array: NDArray[Any]) -> int:
        """Returns the offset by which the program refers to the array."""
        self._file.write(bytes(-self._file.tell() % _ALIGNMENT_BYTES))
        offset = self._file.tell()
        record = (_BLOB_MARK, _BLOB_TYPES[array.dtype.name], array.nbytes, offset + _ALIGNMENT_BYTES)
        self._file.write(struct.pack("<IIQQ40x", *record))
        self._file.write(np.ascontiguousarray(array).data)
        self._count += 1
        self._write_header()
        return offset

    def _write_header(self) -> None:
        self._file.seek(0)
        self._file.write(struct.pack("<II56x", self._count, _BLOB_FORMAT_VERSION))
        self._file.seek(0, 2)


class _Exporter(load.MILProtoExporter):  # type: ignore[misc]
    def __init__(self, program: Any, blobs: BlobWriter) -> None:
        super().__init__(program, "", TARGET)
        self._blobs = blobs

    def create_file_value(self, var: Any) -> Any:
        return helper.create_file_value_tensor(
            file_name="@model_path/weights/weight.bin",
            offset=self._blobs.write(var.val),
            dim=var.val.shape,
            data_type=helper.types_to_proto_primitive(var.dtype),
        )


def write_package(program: Any, path: Path, description: str) -> None:
    data = path / "Data" / _AUTHOR
    (data / "weights").mkdir(parents=True)
    # The exporter refuses to start without a blob writer, though ours takes over all its work.
    with (data / "weights" / "weight.bin").open("wb") as file, patch.object(load, "BlobWriter", BlobWriter):
        exported = _Exporter(program, BlobWriter(file)).export()
    model = load.CoreMLProtoExporter(
        program, exported, None, None, None, "mlprogram", "milinternal", TARGET
    ).export(TARGET)
    model.description.metadata.shortDescription = description
    (data / "model.mlmodel").write_bytes(model.SerializeToString(deterministic=True))
    # Apple's library rewrites the manifest of a package that it opens; in this layout, to the same bytes.
    (path / "Manifest.json").write_text(json.dumps(_manifest(), indent=4, sort_keys=True) + "\n")


def _manifest() -> dict[str, Any]:
    items = {"model.mlmodel": "CoreML Model Specification", "weights": "CoreML Model Weights"}
    entries = {
        str(uuid.uuid5(uuid.NAMESPACE_OID, name)).upper(): {
            "author": _AUTHOR,
            "description": description,
            "name": name,
            "path": f"{_AUTHOR}/{name}",
        }
        for name, description in items.items()
    }
    return {
        "fileFormatVersion": "1.0.0",
        "itemInfoEntries": entries,
        "rootModelIdentifier": next(iter(entries)),
    }
