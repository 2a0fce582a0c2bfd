"""Policies fitted to choices: the roles of any team, and a library taught by any policy."""
