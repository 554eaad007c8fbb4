"""Data files installed with the package."""
