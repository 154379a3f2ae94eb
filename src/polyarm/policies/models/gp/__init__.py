"""Gaussian processes of bounded size, behind `gp_ucb`, `gp_thompson` and `auto`."""
