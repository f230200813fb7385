"""Read, validate and resolve an estate: its Platform, specs and pins."""
