"""`coros` on the humanoid: the biped's walk, with swinging arms."""

from ..common.arms import ARM_MEMORY, Reflexes, SwingingArms, fields_before
from .controller import Coros
from .footholds import FootholdCoros


class HumanoidCoros(Reflexes, Coros):
    memory_type = fields_before(ARM_MEMORY, Coros.memory_type)


class HumanoidFootholdCoros(SwingingArms, FootholdCoros):
    memory_type = HumanoidCoros.memory_type
