"""What runs before the first query: it uses `Surface`, so it stands above it."""
