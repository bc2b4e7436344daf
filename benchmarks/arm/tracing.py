"""Plans packages for an Arm core, and lists the kernel calls of a prediction without making them.

It is a program of its own, because it points LLVM at Arm before milrun is imported.
"""

import pickle
import sys
import time

import numpy as np
from llvmlite import binding

TRIPLE = "aarch64-unknown-linux-gnu"


def target_arm():
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    binding.get_process_triple = binding.get_default_triple = lambda: TRIPLE


def _described(argument):
    """Integer arrays steer a kernel, so they are kept. Of floats, only the layout matters."""
    if not isinstance(argument, np.ndarray):
        return argument if isinstance(argument, float | np.floating) else int(argument)
    return (argument.shape, argument.strides) if argument.dtype == np.float32 else argument.copy()


def trace(works):
    """Each kernel's assembly, and for each work its calls and the seconds spent between them."""
    import milrun
    from milrun.kernels import jit, processor

    milrun.set_thread_count(1)
    kernels, calls, traces = {}, [], {}
    for name, steps in works.items():
        jit.Kernel.__call__ = lambda *_: None
        models = [(milrun.load(path, products=products), inputs) for path, products, inputs in steps]
        seconds = []
        for _ in range(5):
            started = time.thread_time()
            for model, inputs in models:
                model.predict(inputs)
            seconds.append(time.thread_time() - started)

        def record(kernel, *arguments):
            kernels[kernel.name] = kernel
            calls.append((kernel.name, kernel._layout.format, tuple(map(_described, arguments))))

        jit.Kernel.__call__ = record
        for model, inputs in models:
            model.predict(inputs)
        traces[name], calls[:] = (list(calls), min(seconds)), []
    machine = getattr(processor, "PROCESSOR", processor).target_machine  # 0.4.0 has no such object
    return {name: machine().emit_assembly(each.translate()) for name, each in kernels.items()}, traces


if __name__ == "__main__":
    target_arm()
    # The counters that are added later would overflow a table of one-byte jumps.
    binding.set_option("", "-aarch64-enable-compress-jump-tables=false")
    with np.errstate(all="ignore"):
        pickle.dump(trace(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
