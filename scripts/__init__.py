"""The wargus-lite command: the only place where environments and agents meet."""
