"""Compiled arithmetic on arrays, for the shortcuts and the learners. It knows no estimator."""
