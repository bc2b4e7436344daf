"""Adds explicit casts where iOS 17's products mix integers with floats, so no op has to handle that."""

from milrun.graph import Block, Op, Var


def promote_mixed_products(block: Block) -> None:
    """Compute each such product in float32, and cast the result to its declared type."""
    ops = []
    for op in block.ops:
        for nested in op.blocks:
            promote_mixed_products(nested)
        ops += _promoted(op) if op.kind in ("linear", "matmul") and len(op.outputs) == 1 else [op]
    block.ops = ops


def _promoted(op: Op) -> list[Op]:
    integers = {name: var for name, var in op.inputs.items() if isinstance(var, Var) and var.dtype == "int32"}
    if not integers or not any(var.dtype.startswith("fp") for var in op.reads()):
        return [op]
    floats = {name: Var(var.name, "fp32", var.shape) for name, var in integers.items()}
    (result,) = op.outputs
    product = Var(result.name, "fp32", result.shape)
    casts = [_cast(integers[name], var) for name, var in floats.items()]
    return [*casts, Op(op.kind, op.inputs | floats, (product,)), _cast(product, result)]


def _cast(source: Var, target: Var) -> Op:
    return Op("cast", {"x": source, "dtype": Var("dtype", "string", (), target.dtype)}, (target,))
