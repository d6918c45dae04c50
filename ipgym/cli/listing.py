"""`ipgym list`"""

from ipgym.envs.registration import ENVS


def main() -> None:
    """List the envs and the policies that have names."""
    from ipgym.policies.registry import NAMED

    for title, entries in (("Envs", ENVS), ("Policies", NAMED)):
        print(title)
        for name, (_, meaning) in entries.items():
            print(f"  {name:20}{meaning}")
