"""Splits a kernel's assembly into basic blocks, to count them under qemu and time them with llvm-mca."""

import re
import shutil
import subprocess
from dataclasses import dataclass, field

from arm.emulator import Core

_BRANCH = re.compile(r"(b|b\.\w+|br|cbn?z|tbn?z|ret)\b")
_CALL = re.compile(r"blr?\b")
_PRODUCT = re.compile(r"(fmla|sdot|smmla|smlal2?)\s")
_ARITHMETIC = re.compile(r"(f(mla|mls|mul|add|sub|div)|sdot|smmla|smlal2?|scvtf|frintx)\s+v")
_SPILL = re.compile(r"(ld|st)\w+\s+[qdsv{].*\[sp\b")
_COUNTER = """stp x16, x17, [sp, #-16]!
adrp x16, {at}
ldr x17, [x16, :lo12:{at}]
add x17, x17, #1
str x17, [x16, :lo12:{at}]
ldp x16, x17, [sp], #16"""


@dataclass
class Block:
    label: str
    instructions: list[str] = field(default_factory=list)

    def is_loop(self) -> bool:
        return self.instructions[-1].split()[-1] == self.label

    def products(self) -> list[str]:
        return [found[1] for each in self.instructions if (found := _PRODUCT.match(each))]

    def spills(self) -> int:
        """The loads and stores of vector registers on the stack."""
        return sum(bool(_SPILL.match(each)) for each in self.instructions)


def _llvm(tool: str, core: str, text: str, *options: str) -> bytes:
    program = shutil.which(f"{tool}-19") or tool
    command = [program, "-triple=aarch64-linux-gnu" if tool == "llvm-mc" else "-mtriple=aarch64", *options]
    done = subprocess.run([*command, f"-mcpu={core}"], input=text.encode(), capture_output=True)
    if done.returncode:
        raise RuntimeError(done.stderr.decode()[:2000])
    return done.stdout


def with_counters(name: str, assembly: str, core: Core) -> tuple[bytes, list[Block]]:
    """An object file that counts each block's runs. It skips the arithmetic, on which no branch depends."""
    lines, blocks, is_open, label = [], list[Block](), False, ""
    for line in map(str.strip, assembly.splitlines()):
        if not line or line.startswith((".", "//")) or line.endswith(":"):
            if line.endswith(":"):
                is_open, label = False, line[:-1]
            lines.append(line)
            continue
        if not is_open:
            lines.append(_COUNTER.format(at=f"{name}_counts+{8 * len(blocks)}"))
            blocks.append(Block(label))
            label = ""
        blocks[-1].instructions.append(line)
        is_open = not _BRANCH.match(line)
        if not _ARITHMETIC.match(line):
            lines.append(line)
    lines += [".data", ".p2align 3", f".globl {name}_counts", f"{name}_counts: .zero {8 * len(blocks)}"]
    return _llvm("llvm-mc", core.name, "\n".join(lines) + "\n", "-filetype=obj"), blocks


def cycles(blocks: list[Block], core: Core) -> list[float]:
    """The cycles of one run of each block, with all its data in the first-level cache.

    A loop is simulated. Any other block counts by its throughput, since it overlaps its neighbours, and to
    repeat it alone would make it wait for its own results.
    """

    def region(block: Block) -> str:
        plain = ("nop" if _CALL.match(each) else each for each in block.instructions)  # a call counts as 100
        return "\n".join(["# LLVM-MCA-BEGIN", *plain, "# LLVM-MCA-END\n"])

    def report(repeats: int) -> list[tuple[float, float]]:
        options = "-all-views=false", "-summary-view", "-skip-unsupported-instructions=any"
        text = _llvm(
            "llvm-mca", core.modelled, "".join(map(region, blocks)), f"-iterations={repeats}", *options
        )
        found = re.findall(rb"Total Cycles:\s+(\d+).*?Block RThroughput:\s+(\S+)", text, re.DOTALL)
        return [(float(total), float(throughput)) for total, throughput in found]

    # The difference leaves out the time to fill the pipeline.
    reports = zip(blocks, report(20), report(60), strict=True)
    return [(long - short) / 40 if block.is_loop() else least for block, (short, least), (long, _) in reports]
