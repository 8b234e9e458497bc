"""Runs a user's numpy function once on stand-ins, and records it as a program for `cavity`."""
