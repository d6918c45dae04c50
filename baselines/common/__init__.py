"""What the controllers share: a model of the robot, joint-level helpers, and tuning trials."""
