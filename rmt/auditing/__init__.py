"""The audit of a user's own table, from file to report."""
