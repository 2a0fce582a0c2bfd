"""What the API views of every game share."""
