"""Turns files and text into what the towers read."""
