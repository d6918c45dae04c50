"""What a trial is: a disturbance and a recovery criterion."""
