"""Finding the trunk, standing pose, feet and legs in any MuJoCo model, for the importer and the meter."""
