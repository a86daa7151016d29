"""The meshes that the service holds, in its store and in memory."""
