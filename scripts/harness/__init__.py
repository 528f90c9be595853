"""Builds, runs and judges the test programs and benchmarks."""
