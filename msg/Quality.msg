# How good a face is for recognition.
float32 size         # Height in the image, pixels
float32 sharpness    # 0 to 1
float32 brightness   # 0 to 1
float32 clipped      # The share of the box outside the image
float32 yaw          # Radians from facing the camera; positive is toward the image's right
float32 pitch        # Radians; positive is up
float32 roll         # Radians; positive is clockwise in the image
float32 detection    # The detector's score, 0 to 1
