"""Fit one learner to many training sets: by refitting it, or through an exact shortcut."""
