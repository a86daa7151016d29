"""The trained weights that ship with GraphWalks; README.md is their model card."""
