"""What several shortcuts need to know of each training set, and their predictors."""
