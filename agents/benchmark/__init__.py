"""Speed beside the peers. Every probe runs in a process of its own, through standard APIs."""
