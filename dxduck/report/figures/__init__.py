"""What each figure shows, before it is drawn."""
