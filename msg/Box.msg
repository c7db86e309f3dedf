# A rectangle in the camera's image, in pixels from its top left corner. It may reach past the image's edge.
float32 x
float32 y
float32 w
float32 h
