# One tracked face, as a detector sends it to the recognizer.

uint8 LIVE=0        # A person's own face, or one that is not judged
uint8 UNDECIDED=1
uint8 PICTURE=2     # On a print or a screen

string track_id              # Unique across cameras and restarts
bool jumped                  # The track came here by a leap or after a gap, so it may now be on someone else
uint8 liveness
Box box
float32[10] landmarks        # x, y in the image: left and right eye as shown, nose tip, left and right mouth corner
Quality quality

uint16 crop_width            # The face with a margin, as unpadded bgr8 rows
uint16 crop_height
uint8[] crop
float32[10] crop_landmarks   # The same five points, in the crop

float32[] bearing            # Unit vector x, y, z in the camera's optical frame. Empty without camera_info
float32[] position           # Metres in that frame, between the eyes. Empty without camera_info
bool from_depth              # The distance was measured, not estimated from the face's size
