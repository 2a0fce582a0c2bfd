"""UAV pursuit."""
