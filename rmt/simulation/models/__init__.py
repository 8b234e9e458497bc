"""The data models that replicates are drawn from."""
