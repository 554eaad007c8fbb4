"""The ClipDesk window."""
