"""What `ipgym tune` looks for. Each baseline has a module here, with a function `objective(study)`.

It may also have `untried(study)`: the parameters that its trials do not use, which keep their values.
"""
