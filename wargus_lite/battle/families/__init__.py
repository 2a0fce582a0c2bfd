"""The three families of generated battles."""
