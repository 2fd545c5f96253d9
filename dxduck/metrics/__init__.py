"""What each metric is. Its SQL is in sql/views, and dxduck.stats estimates it from its form."""
