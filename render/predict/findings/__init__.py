"""Each finding of `render diff` is a function of a ClusterResult, listed in `judge.CHECKS`."""
