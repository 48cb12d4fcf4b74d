"""Learners that choose their own settings on each training set."""
