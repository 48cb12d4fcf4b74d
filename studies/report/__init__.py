"""The shipped report: runs the study files, judges the rules of thumb, and writes results/."""
