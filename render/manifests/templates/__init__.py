"""Users' files: raw, or Jinja2 templates in a sandbox."""
