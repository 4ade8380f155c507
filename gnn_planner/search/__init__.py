"""Central solvers: the experts that label data and the search behind escapes."""
