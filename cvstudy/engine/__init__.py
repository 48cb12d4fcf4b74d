"""Draw, split, fit and score: from a design to records."""
