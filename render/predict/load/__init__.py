"""From two folders or revisions to what each Flux Kustomization builds on either side."""
