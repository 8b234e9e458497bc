"""The limiting spectrum of a traced symmetric matrix, from its resolvent's equations."""
