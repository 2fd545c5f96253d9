"""A study beyond its own file: snapshots, other engines, and the catalog of its views."""
