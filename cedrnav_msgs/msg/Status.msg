string IDLE=idle
string DRIVING=driving
string PAUSED=paused    # held by an input, or waiting for a policy
string ARRIVED=arrived
string BLOCKED=blocked  # no way that fits: the goal was given up
string FAULT=fault      # input that cannot be trusted

std_msgs/Header header
string state
string reason
string policy               # the name of the robot that the policy in use was trained for
float32 distance_remaining  # metres in a straight line, or along a path; 0 with no goal
uint32 goal_index           # which of several goals is next
