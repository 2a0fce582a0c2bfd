"""The one way from a name, a file or a function to a policy."""

from agents.loading.loader import LoadedPolicy, load_policies, load_policy

__all__ = ["LoadedPolicy", "load_policies", "load_policy"]
