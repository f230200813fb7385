"""What the commands do, and all writing of files."""
