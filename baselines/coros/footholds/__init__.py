"""`coros` in the envs that give footholds to land on."""
