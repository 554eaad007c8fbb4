"""One reader for each kind of image file. Each imports its library on first use."""
