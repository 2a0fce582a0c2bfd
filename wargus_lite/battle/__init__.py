"""A tactical battle with the unit figures and rules of Wargus."""
