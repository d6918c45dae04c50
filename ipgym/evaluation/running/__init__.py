"""Running policies.

`rollout`       the one loop that asks a policy for actions and steps an env with them
`search`        plans rounds of trials, with magnitudes that close in on J50
`runner`        `TrialRunner` runs those plans for one policy, each under a `TrialSupervisor`
`journal`       keeps finished trials on disk, so that an interrupted evaluation can continue
`traces`        replays a recovery and a fall, and records their paths for the report
`likeness`      replays a few trials, and scores how human their gait is
`solver_check`  measures how far a scene's solver is from convergence
`playback`      runs a policy outside any protocol, for a window or a video
"""
