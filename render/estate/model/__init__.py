"""The parts of a Project, one module each: its type, its parsing and its checks."""
