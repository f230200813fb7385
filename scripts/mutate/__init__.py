"""Break the source in one place at a time, and list what no test notices."""
