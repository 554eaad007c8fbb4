"""Photo folders, indexed once and searched by words or by example."""
