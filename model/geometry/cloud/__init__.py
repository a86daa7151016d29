"""From a point cloud to a graph along its surface."""
