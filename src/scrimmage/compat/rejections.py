"""Quadracode's word for why work was sent back. Reports count rejections by it, and name the count as it does."""

METRIC = "exhaustion_modes"
NOUN = "exhaustion mode"
