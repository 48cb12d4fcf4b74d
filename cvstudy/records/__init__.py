"""What a run leaves behind: the tables' columns, and saving and resuming them."""
