"""What a HelmRelease would install: its chart, its values, and what helm makes of them."""
