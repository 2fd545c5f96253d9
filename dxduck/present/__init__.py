"""Results as text: display tables, and the formats they are written in."""
