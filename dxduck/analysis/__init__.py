"""Reading a study: its tables, with intervals, and the tests and decisions made from them."""
