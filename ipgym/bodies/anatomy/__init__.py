"""Finding a robot's trunk, legs, feet and standing pose."""
