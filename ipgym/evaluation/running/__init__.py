"""Running policies.

`rollout`        the one loop that asks a policy for actions and steps an env with them
`search`         plans rounds of trials, with magnitudes that close in on J50
`runner`         `TrialRunner` runs those plans for one policy, each under a `TrialSupervisor`
`stepping`       one trial, or a batch of them, as an env for that loop
`guard`          the wrapper that refuses a policy which changes the env that it is scored on
`env_watch`      notices, names and undoes such a change
`shared_walks`   simulates the walk before the disturbance once for all the trials of a seed
`journal`        keeps finished trials on disk, so that an interrupted evaluation can continue
`recording`      replays a finished trial, for the two below
`traces`         the paths in one recovery and one fall, for the report
`cause_timeline` the course of one failure with the commonest cause, likewise
`likeness`       replays a few trials, and scores how human their gait is
`solver_check`   measures how far a scene's solver is from convergence
`playback`       runs a policy outside any protocol, for a window or a video
"""
