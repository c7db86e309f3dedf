# Someone who is enrolled, or a visitor: a stranger who is remembered.

string id        # Permanent, and a valid topic token
string name      # Empty for a visitor
uint32 clusters  # The ways that they look
uint32 views     # The face crops stored
bool learn       # New views of them are learned
builtin_interfaces/Time created   # Wall clock
Attribute[] attributes            # Sorted by key

bool seen                           # False if no camera has seen them; the rest is then empty
builtin_interfaces/Time last_seen   # Wall clock
string last_camera
string last_robot
bool has_position
string last_frame_id                # target_frame, or that camera's optical frame. Empty if it was not recorded
geometry_msgs/Point last_position   # Metres in that frame
