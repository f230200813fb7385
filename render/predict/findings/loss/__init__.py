"""Data that a change deletes, leaves behind or takes from its app."""
