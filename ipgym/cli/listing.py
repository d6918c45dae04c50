"""`ipgym list`"""

from ipgym.envs.registration import BODIES, TASK_MEANINGS


def main() -> None:
    """List the envs and the policies that have names."""
    from ipgym.policies.registry import BASELINES, NAMED, TRACKER, gaits_of

    for stem, (_, body) in BODIES.items():
        print(f"Envs on {body}")
        for task, meaning in TASK_MEANINGS.items():
            print(f"  {f'{stem}{task}-v0':26}{meaning}")
    print("Policies, and the gaits that NAME:GAIT can ask for")
    for name, meaning in NAMED.items():
        print(f"  {name:26}{meaning}")
        for stem, (kind, _) in BODIES.items():
            if name in BASELINES and kind in BASELINES[name].classes:
                print(f"    on {stem:21}{', '.join(gaits_of(name, kind))}")
    print(f"  {TRACKER:26}simbicon on a person's stride; `ipgym gait track` takes one from a clip")
