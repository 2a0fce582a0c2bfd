"""A batch of battles: its state, the kernels that advance it, and what the agents observe."""
