"""A memory for faces. Start at `face_memory.api`.

The ROS interface generator replaces this file on install, so nothing essential lives here.
"""

from pkgutil import extend_path

__path__ = extend_path(__path__, __name__)  # lets a checkout find the generated msg and srv
