"""Pixels from the outside world: camera frames, photos, videos and bags. Nothing here imports ROS."""
