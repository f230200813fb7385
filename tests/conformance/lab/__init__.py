"""A cluster on loopback with Flux's own controllers, and stand-ins for what it cannot run."""
