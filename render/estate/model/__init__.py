"""The parts of a Project as typed values, one module each, with their parsing."""
