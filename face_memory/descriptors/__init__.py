"""What a face looks like, as numbers."""
