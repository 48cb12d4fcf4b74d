"""The values that every stage shares: samples, splits, random streams and linear forms."""
