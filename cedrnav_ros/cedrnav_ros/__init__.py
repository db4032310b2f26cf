"""ROS 2 nodes round the cedrnav core: they convert messages, call it, and publish."""
