"""The textbook intervals and tests, for a simple random sample of cases or clusters."""
