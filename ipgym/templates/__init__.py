"""Reduced models of walking, without MuJoCo or Gymnasium."""
