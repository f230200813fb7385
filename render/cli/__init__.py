"""The command line: one file a command, the error boundary and output."""
