"""Notice options that do not fit, and files that mean something else than they seem to."""
