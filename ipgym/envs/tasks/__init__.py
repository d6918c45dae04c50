"""What the robot is asked to do."""
