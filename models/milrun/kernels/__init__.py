"""Fused ops, compiled by numba. Each has a plain twin in `milrun.ops` that defines its answer."""
