"""The two merges that hand Kustomizations over to their Projects."""
