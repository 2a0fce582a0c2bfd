"""What several commands share: options, and the wiring of environments to agents."""
