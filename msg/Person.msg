# Someone who is enrolled.

string id        # Permanent, and a valid topic token
string name
uint32 clusters  # The ways that they look
uint32 views     # The face crops stored
bool learn       # New views of them are learned
builtin_interfaces/Time created   # Wall clock

bool seen                           # False if no camera has seen them; the rest is then empty
builtin_interfaces/Time last_seen   # Wall clock
string last_camera
bool has_position
geometry_msgs/Point last_position   # Metres in that camera's optical frame
