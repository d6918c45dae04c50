"""Training with Stable-Baselines3 (SB3), studies of many runs, data sets, ONNX export, and gait tuning."""
