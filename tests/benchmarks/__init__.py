"""Timings, printed as Markdown: `python -m tests.benchmarks [section ...] [--rows NAME ...]`.

A section is a module here whose docstring is its heading and notes, and whose `rows(wanted)`
yields one dict of cells for each row that `wanted(name)` accepts.
"""
