"""Classification from words alone."""
