# Who one face is, and where.

uint8 PENDING=0   # Not enough evidence yet
uint8 KNOWN=1
uint8 UNKNOWN=2
uint8 PICTURE=3   # On a print or a screen: it has no name, and is no visitor

string track_id      # Unique across cameras and restarts, and a valid topic token. Empty in a photo
uint8 state
string person_id     # Permanent, and a valid topic token. Empty unless KNOWN
string name          # Empty unless KNOWN
string visitor_id    # Of an UNKNOWN face that is remembered. It stays their id when they get a name
float32 confidence   # The probability that the name is right. 0 unless KNOWN
Box box
string camera
string problem       # Why the face is too poor to enroll: too_far, cut_off, too_dark, turned_away, blurred, or empty
Candidate[] candidates   # Best first. Filled only in the reply of `identify`

# Roughly where the head points, in radians from looking at the camera.
float32 yaw     # Positive is toward the image's right
float32 pitch   # Positive is up
float32 roll    # Positive is clockwise in the image
bool facing_camera

uint8 POSITION_UNKNOWN=0      # No camera_info, or no transform to target_frame: position is zero and means nothing
uint8 POSITION_FROM_SIZE=1
uint8 POSITION_FROM_DEPTH=2

uint8 position_source
string frame_id                 # Of the position: target_frame if that is set, and else the camera's optical frame
geometry_msgs/Point position    # Metres, between the eyes
string camera_frame_id          # The camera's optical frame: x right, y down, z forward
geometry_msgs/Vector3 bearing   # Unit vector toward the face, always in the camera's frame. Zero without camera_info
