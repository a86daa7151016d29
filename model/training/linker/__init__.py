"""Training the linker on clouds that are sampled from meshes."""
