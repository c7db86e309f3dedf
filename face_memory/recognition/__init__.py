"""From the faces of a track to an identity, events and lessons for the memory."""
