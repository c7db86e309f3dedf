# The faces of one frame. A detector sends one for every frame that it processes, with faces or without.

std_msgs/Header header   # The image's
string camera            # The detector's `camera` parameter
string source            # New each time a detector is activated, so that two runs are never taken for one
uint64 frame             # Counts this source's messages, so that a lost one is noticed
string engine            # The detector's. A recognizer on another engine places the landmarks anew
uint32 image_width
uint32 image_height
Face[] faces
