"""The features by which roles are found in a team's choices."""
