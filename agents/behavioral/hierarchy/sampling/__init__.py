"""Drawing from the posterior of one model, over everybody and their group."""
