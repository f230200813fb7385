"""What `render import` does: write the specs, or make one of the two merges."""
