"""Which work runs when, and what it may cost."""
