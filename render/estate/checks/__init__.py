"""What a schema cannot find in a Placement: unknown references, and fields at odds."""
