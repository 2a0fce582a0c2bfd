"""What sets the methods apart: how each decides whether a neighbour is better than the policy."""
