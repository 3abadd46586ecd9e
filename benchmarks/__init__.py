"""Speed and memory figures. `python run.py benchmarks` runs every module."""
