"""`ipgym list`"""

from ipgym.envs.registration import BODIES, REDUCED, REDUCED_IDS, TASKS_OF


def main() -> None:
    """List the envs and the policies that have names."""
    from ipgym.policies.registry import BASELINES, NAMED, STEPWISE, TRACKER, gaits_of

    for stem, (kind, body) in BODIES.items():
        print(f"Envs on {body}")
        for task, meaning in TASKS_OF[kind].items():
            print(f"  {f'{stem}{task}-v0':26}{meaning}")
    print("Envs on reduced models, with one action for each step")
    for env_id, (_, meaning) in REDUCED.items():
        print(f"  {env_id:26}{meaning}")
    print("Policies, and the gaits that NAME:GAIT can ask for")
    for name, meaning in NAMED.items():
        print(f"  {name:26}{meaning}")
        for kind in STEPWISE[name].classes if name in STEPWISE else ():
            print(f"    on {REDUCED_IDS[kind]}")
        for stem, (kind, _) in BODIES.items():
            if name in BASELINES and kind in BASELINES[name].classes:
                print(f"    on {stem:21}{', '.join(gaits_of(name, kind))}")
    print(f"  {TRACKER:26}simbicon on a person's stride; `ipgym gait track` takes one from a clip")
