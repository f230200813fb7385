"""One module for each section of a Project. Each guesses its short fields from objects."""
