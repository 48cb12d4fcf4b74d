"""Kernels and sums that several shortcuts use."""
