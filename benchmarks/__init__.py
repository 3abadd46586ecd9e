"""Speed and memory figures. `nox -s benchmarks` runs every module."""
