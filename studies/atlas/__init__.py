"""Which K, for which learner, at what cost? Hundreds of random problems, and a dozen learners."""
