"""The UAV mission of the behavioral study."""
