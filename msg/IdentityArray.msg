# On `identities`, the faces of one frame. On `present`, one entry for each visit that is running, over all cameras.

std_msgs/Header header   # The image's. On `present`, the time of the change
string camera            # Empty on `present`
uint64 frame             # FaceArray.frame. 0 on `present`
Identity[] identities
