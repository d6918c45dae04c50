"""Evaluating policies: run trials, estimate thresholds with intervals, and write results and reports.

Entry points:
    `push_recovery`, `robustness`, `sweep`, `success` and `replay` each hold one public function.
    `motion_capture` and `gait_tracking` serve the `ipgym gait` commands, and `diagnosis` `ipgym inspect`.

Shared types:
    `entries` (the policies), `env_choice` (their env and robot), `setup` (what they all are tested under),
    `robot_identity` (the robot in a label, and its push point), `provenance` (each policy's files and notes),
    `conditions` (terrain and domain randomization, as data), `fall_rules` (a user's `terminations`),
    `shared_scene` (each entry's robot in one scene), `trials` (one trial's plan and result),
    `gait_metrics` (how a robot moves) and `success_rates` (the result of `success`).

An evaluation goes through the subpackages in this order:
    1. `evaluate_push_recovery` makes an `Entry` for each policy and one `Setup`, for `evaluator` to run.
    2. `running`: the search plans rounds of trials, and the runner rolls the policy out in each.
    3. `protocols`: after every step a `TrialSupervisor` applies the disturbance and the recovery criterion.
    4. `causes` says why each trial that failed did so.
    5. `statistics` turns the `Trial` records into J50, the magnitude that is survived half of the time.
    6. `results` holds and stores all this, `report` draws it, and `output` writes the folder.
"""
