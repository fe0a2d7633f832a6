"""Agents in arrays, who meets whom, the stepping kernels and the Mesa model."""
