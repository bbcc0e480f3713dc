"""Benchmarks. They measure and print; no test depends on a time."""
