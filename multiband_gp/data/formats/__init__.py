"""From bytes, or from a table in memory, to a ``Table``."""
