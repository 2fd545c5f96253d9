"""Put each kind of file in the temporary tables that the store takes in."""
