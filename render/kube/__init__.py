"""What specs, rules and prediction share: Kubernetes and Flux vocabulary, YAML, errors."""
