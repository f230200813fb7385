"""Turn Placements into a tree: generate, apply the rules, link, emit."""
