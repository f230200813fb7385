"""The findings of `render audit`."""
