"""The envs on reduced models, with one action for each step of the legs."""
