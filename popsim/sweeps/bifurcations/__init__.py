"""The measure "rest-points": bifurcation diagrams over one key, and regimes over two."""
