"""The pages that the sidebar switches between."""
