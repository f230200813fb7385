"""What Helm deletes when a release is upgraded or uninstalled."""
