"""Get a design's replicates computed: jobs, workers, resuming, precision and the plan."""
