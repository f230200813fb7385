"""`--live`: read a cluster, and correct with it the state that a prediction starts from."""
