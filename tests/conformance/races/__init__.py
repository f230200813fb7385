"""Every order of a race, which running controllers cannot be made to play."""
