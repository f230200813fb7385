"""A pin: its record, its copy of a Project, and the fields that were set by hand."""
