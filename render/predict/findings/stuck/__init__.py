"""Changes that Flux cannot apply, or does not apply yet."""
