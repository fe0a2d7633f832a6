"""The measure "equation": the mean dynamic alone, at every point."""
