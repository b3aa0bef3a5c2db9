"""The prostaflow command."""
