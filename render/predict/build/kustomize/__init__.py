"""From a Kustomization and an artifact to objects, as kustomize-controller builds them."""
