"""The shipped report: runs the study files, and fills templates from their tables."""
