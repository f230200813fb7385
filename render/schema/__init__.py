"""Check documents against the schemas of spec/v1, and word what is wrong."""
