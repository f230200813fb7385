"""Say what Flux will do between two trees. Knows Flux, and nothing of specs."""
