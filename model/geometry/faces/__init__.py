"""Ways across faces: the shortcut graph, points inside faces, and pulling a route taut."""
