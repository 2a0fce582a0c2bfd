"""The rules of one battle, as parts of compiled kernels. They exist nowhere else."""
