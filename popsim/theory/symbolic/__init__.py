"""The replicator equation in its parameters' names. Only `popsim.equations` imports this."""
