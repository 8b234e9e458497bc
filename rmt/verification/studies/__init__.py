"""The paper's studies. Each returns a table, and its keywords are its settings."""
