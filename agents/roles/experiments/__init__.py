"""The experiments behind `train`, `transfer` and `lifelong`, and their reports."""
