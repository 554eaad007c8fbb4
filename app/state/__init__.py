"""What the window shows, kept free of Qt."""
