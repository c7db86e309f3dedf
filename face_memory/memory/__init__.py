"""People, their clusters of views, and the file that keeps them."""
