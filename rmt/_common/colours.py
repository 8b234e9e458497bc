"""Okabe and Ito's palette, which colour-blind readers can tell apart."""

BLUE, ORANGE, GREEN = "#0072B2", "#E69F00", "#009E73"
PINK, SKY, RED = "#CC79A7", "#56B4E9", "#D55E00"
LAW_COLOUR, SAMPLE_COLOUR = BLUE, "#F0C674"
