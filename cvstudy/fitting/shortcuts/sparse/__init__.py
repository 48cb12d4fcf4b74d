"""Regressions that use a few of the features: the lasso, and subset selection."""
