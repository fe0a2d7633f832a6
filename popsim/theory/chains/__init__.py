"""Exact Markov chains of finite populations. Chances are kept as logs, which never underflow."""
