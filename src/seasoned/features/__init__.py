"""Named features of problems, their columns and their rows. None depends on names or on order."""
