"""Linear algebra in a single lane, on `kernels.vectors`."""
