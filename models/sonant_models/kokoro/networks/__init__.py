"""The stages in MIL. Each takes weights and inputs, and gives named outputs."""
