"""One family of formulas in each file, with the simulation that checks it."""
