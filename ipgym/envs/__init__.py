"""Tasks, observation and reward terms, and the Gymnasium classes."""
