"""What each release did, and the tools that record it. See docs/development.md."""
