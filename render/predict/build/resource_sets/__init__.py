"""What a ResourceSet generates: its inputs, its templates, and the objects they give."""
