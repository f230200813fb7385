"""Find the folders that Flux is pointed at, on both sides."""
