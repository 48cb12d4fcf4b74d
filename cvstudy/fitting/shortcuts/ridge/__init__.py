"""Least squares, ridge and the ridge classifier."""
