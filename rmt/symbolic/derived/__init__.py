"""An experiment's limit as a solved formula. theory/formulas.md gives the method."""
