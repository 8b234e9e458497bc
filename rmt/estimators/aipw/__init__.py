"""Cross-fit augmented inverse probability weighting."""
