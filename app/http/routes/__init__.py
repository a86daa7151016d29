"""The HTTP routes: thin layers over `Surface`, a module for each noun."""
