"""Sources and charts from other repositories: the cache, and `--fetch`."""
