"""The three arithmetics (float64, mpmath, sympy), and the choice among them."""
