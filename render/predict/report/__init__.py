"""A verdict in words: for a terminal, a pull request, a program or a workflow's log."""
