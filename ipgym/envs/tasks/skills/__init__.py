"""The humanoid's skills: a scene for each episode, and errands (subtasks) to do in it, in order."""
