"""The forms in which the service and its client exchange data."""

JSON = "application/json"
NPY = "application/x-npy"
NPZ = "application/x-npz"
PLY = "application/x-ply"
