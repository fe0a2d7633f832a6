"""`popsim.equations`: the replicator equation and its rest points, in the parameters' names."""
