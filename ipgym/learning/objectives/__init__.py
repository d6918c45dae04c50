"""What `ipgym tune` looks for. Each baseline has a module here, with a function `objective(study)`."""
