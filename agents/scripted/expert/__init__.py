"""The reference policy of the families."""
