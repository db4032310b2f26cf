"""Goals as ROS users give them."""
