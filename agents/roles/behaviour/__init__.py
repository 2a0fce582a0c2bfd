"""The roles of any team, from the choices that its units are seen to make."""
