# Someone's stay in view, over all cameras.

string id
Identity identity                  # As last seen. `enroll` and `correct` take its track_id, also just after the visit
bool running
builtin_interfaces/Time arrived    # Wall clock
builtin_interfaces/Time left       # When last seen. Zero while running
sensor_msgs/CompressedImage face   # A JPEG of the face as last seen
