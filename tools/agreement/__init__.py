"""Measures how often graphstep agrees with other implementations. `./dev measure NAME` runs each script."""
