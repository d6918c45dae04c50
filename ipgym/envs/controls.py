from ipgym.envs.mixins import EnvMixin as CommonControls  # noqa: F401  # FORWARD
from ipgym.envs.mixins import RobotEnvMixin as Controls  # noqa: F401  # FORWARD
