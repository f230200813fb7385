"""Snapshots of a folder or a commit, paths, Git and other programs."""
