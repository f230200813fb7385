"""Work out what a cluster holds before the change: from Git, its history, or the cluster."""
