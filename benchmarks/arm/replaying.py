"""Runs under qemu: makes the traced calls to kernels that count their blocks, and reports the counts."""

import ctypes
import pickle
import struct
import sys

import numpy as np
from llvmlite import binding


def _argument(described):
    if not isinstance(described, tuple):
        return described
    shape, strides = described
    reach = sum(size * abs(stride) for size, stride in zip(shape, strides, strict=True)) // 4
    memory = np.zeros(2 * reach + 1024, np.float32)[reach:]  # strides may be negative
    return np.lib.stride_tricks.as_strided(memory, shape, strides)


def replay(objects, calls):
    """For each call, how often each block of its kernel ran."""
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    machine = binding.Target.from_default_triple().create_target_machine(jit=True)
    engine = binding.create_mcjit_compiler(binding.parse_assembly(""), machine)
    for code, _ in objects.values():
        engine.add_object_file(binding.ObjectFileRef.from_data(code))
    engine.finalize_object()
    for name, layout, described in calls:
        arguments = list(map(_argument, described))
        words = struct.pack(layout, *(id(x) if isinstance(x, np.ndarray) else x for x in arguments))
        address = engine.get_global_value_address(f"{name}_counts")
        counts = np.ctypeslib.as_array((ctypes.c_int64 * objects[name][1]).from_address(address))
        counts[:] = 0
        if ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_char_p)(engine.get_function_address(name))(words):
            raise RuntimeError(f"{name} failed")
        yield counts.copy()


if __name__ == "__main__":
    pickle.dump(list(replay(*pickle.load(sys.stdin.buffer))), sys.stdout.buffer)
