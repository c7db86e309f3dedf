"""The ROS 2 shell: the nodes, their launch plans and the demo."""
