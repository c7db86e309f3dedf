# A visit has one ARRIVED and one LEFT, whether it is of someone known or of a stranger.

uint8 ARRIVED=0
uint8 LEFT=1
uint8 IDENTIFIED=2   # Between the two: the face got a name or a visitor_id, another, or lost it

std_msgs/Header header   # When the identity was last seen, and the frame of its position
uint8 kind
string visit_id
Identity identity        # As last seen
Attribute[] attributes   # Of the person or the visitor, sorted by key
