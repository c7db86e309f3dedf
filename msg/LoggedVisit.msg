# One visit in the history.

string id          # The visit_id of its events
string person_id   # Or the visitor's id
string name        # As it is now. Empty for a visitor
bool running       # They are still here
builtin_interfaces/Time arrived     # Wall clock
builtin_interfaces/Time last_seen   # Wall clock
string[] cameras
string robot

bool has_position
string frame_id
geometry_msgs/Point position   # Metres. Where they were last seen
