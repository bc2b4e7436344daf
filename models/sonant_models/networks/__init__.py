"""The networks, in coremltools' MIL Builder. Each takes weights and inputs, and gives named outputs."""
