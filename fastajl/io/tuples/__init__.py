"""Tables of tuples, in files or in memory, as counted rows of integers."""
