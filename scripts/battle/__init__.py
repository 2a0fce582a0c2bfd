"""The battle's commands."""
