"""One function for each figure, and the few pieces that they share."""
