"""MJCF bodies and scenes, installed as `ipgym.envs_assets`."""
