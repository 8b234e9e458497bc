"""`rmt.Experiment`, which joins a traced function's limits to its simulation."""
