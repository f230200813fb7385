"""From a file's bytes to valid documents that know where each value was written."""
