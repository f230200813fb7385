"""Changes that make a later removal delete data."""
