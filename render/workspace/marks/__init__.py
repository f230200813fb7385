"""Add prune marks to hand-written files, for `audit --fix` and `import --step protect`."""
