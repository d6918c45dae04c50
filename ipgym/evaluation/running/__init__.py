"""Running policies: the rollout loop, the search for a threshold, and the journal."""
