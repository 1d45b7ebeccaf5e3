"""Which rows count, and joining the rows of several tables."""
