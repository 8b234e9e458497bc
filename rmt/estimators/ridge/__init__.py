"""Ridge fits of a treatment effect: naive, Z-prior, debiased and the direct prior."""
