"""People, their clusters and the snapshot that is searched. No I/O."""
