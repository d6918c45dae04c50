"""`ipgym list`: the env ids, the named policies and the training recipes."""

from ipgym.envs.registration import REDUCED, REDUCED_ID_BY_KIND, ROBOTS, TASKS_OF


def main() -> None:
    """List the env ids, the baselines and their gaits, and the training recipes."""
    from ipgym.learning.named_recipes import descriptions

    _list_envs()
    _list_policies()
    print("Recipes, for ipgym train --recipe")
    for name, description in descriptions().items():
        print(f"  {name:26}{description}")


def _list_envs() -> None:
    for stem, (kind, robot) in ROBOTS.items():
        print(f"Envs on {robot}")
        for task, description in TASKS_OF[kind].items():
            print(f"  {f'{stem}{task}-v0':26}{description}")
    print("Envs on reduced models, with one action for each step")
    for env_id, (_, description) in REDUCED.items():
        print(f"  {env_id:26}{description}")


def _list_policies() -> None:
    from ipgym.policies.registry import BASELINES, NAMED, REDUCED_BASELINES

    print("Policies, and the gaits that NAME:GAIT can ask for")
    for name, description in NAMED.items():
        print(f"  {name:26}{description}")
        for kind in REDUCED_BASELINES[name].classes if name in REDUCED_BASELINES else ():
            print(f"    on {REDUCED_ID_BY_KIND[kind]}")
        for stem, (kind, _) in ROBOTS.items():
            if name in BASELINES and kind in BASELINES[name].classes:
                print(f"    on {stem:21}{', '.join(BASELINES[name].gaits(kind))}")
    for baseline in BASELINES.values():
        for name, variant in baseline.variants.items():
            print(f"  {f'{baseline.name}:{name}':26}{variant.description}")
