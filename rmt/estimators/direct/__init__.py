"""The recommended estimate, whose interval holds under unequal variances and within clusters.

theory/direct-prior.md has the method, and the reasons for each step.
"""
