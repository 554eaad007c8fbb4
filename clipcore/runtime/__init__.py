"""Runs a network on the user's hardware."""
