"""Drafting a policy description from a network's metadata and its config. No file is ever run as code.

Each reader (`unitree`, `isaac_lab`, `mjlab`, `holosoma`) turns one source into a `SourceFields`, and `draft`
combines those.
"""
