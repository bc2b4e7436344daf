"""Identities that turn plain ops into fused ones. They match structure, never names."""
