"""Turn an applier into its objects, with the program that Flux uses for it."""
