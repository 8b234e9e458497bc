"""An experiment's limits as sympy expressions, for sympy arguments."""
