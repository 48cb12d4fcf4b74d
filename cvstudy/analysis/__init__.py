"""Small tables with Monte Carlo errors, computed from a recording and nothing else."""
