"""Training with Stable-Baselines3, and tuning the baselines."""
