"""Seeded replication, here, on workers or on a cluster, with checkpoints."""
