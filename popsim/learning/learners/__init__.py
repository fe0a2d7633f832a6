"""The built-in learners. Each is a class of keys, and a NamedTuple that kernels call."""
