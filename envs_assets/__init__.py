"""The built-in robots' MJCF files and descriptions, and the scene. Installed as `ipgym.envs_assets`."""
