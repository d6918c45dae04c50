"""The humanoid's skills: a scene for each episode, and a list of errands to do in it."""
