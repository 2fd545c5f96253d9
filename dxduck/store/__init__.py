"""Writing a study: its schema, what is loaded and set, and the refresh that follows."""
