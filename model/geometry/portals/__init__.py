"""Distances to portals on a hierarchy of separators, from which a pair's distance can be estimated."""
