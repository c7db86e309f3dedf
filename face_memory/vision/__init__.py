"""Frames in; tracked, cropped and rated faces out. Knows nothing of people."""
