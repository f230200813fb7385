"""The commands, and all writing of files."""
