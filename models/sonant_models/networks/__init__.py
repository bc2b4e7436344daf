"""The networks, in coremltools' MIL Builder. Each takes its weights and inputs, and gives its outputs by name."""
