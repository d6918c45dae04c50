"""Robots that run in a user's own scene, unchanged. The importer, in contrast, rebuilds one in our scene."""
