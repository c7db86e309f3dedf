# An image that `enroll` could not use.
uint32 index     # Counts through `images` and then `compressed_images`
string code
string message
