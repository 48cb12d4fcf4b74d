"""Trees, forests and boosting from one sort a sample, with scikit-learn's random streams."""
