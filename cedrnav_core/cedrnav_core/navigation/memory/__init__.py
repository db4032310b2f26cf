"""What the robot knows of its surroundings: obstacles, movers and unseen space."""
