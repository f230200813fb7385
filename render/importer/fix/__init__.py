"""The edits of `render audit --fix`."""
