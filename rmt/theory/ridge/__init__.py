"""The bias, risk and penalties of ridge-adjusted treatment effects."""
