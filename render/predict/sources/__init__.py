"""From a Flux source to its artifact."""
