"""Kubernetes' vocabulary: objects, kinds, quantities and merging."""
