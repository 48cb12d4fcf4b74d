"""Pipeline steps that are fitted to each training set, in front of any shortcut."""
