"""What kustomize-controller does to objects once kustomize has built them."""
