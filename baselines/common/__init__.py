"""What the controllers share: a model of the robot, joint-level helpers, arm swing, and tuning trials."""
