"""The climb from neighbour to neighbour, which gives the local certificate."""
