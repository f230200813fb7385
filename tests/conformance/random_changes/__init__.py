"""Seeded random changes to a small repository with charts, as scenarios."""
