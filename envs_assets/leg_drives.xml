<!-- The joints and actuators of legs.xml, and the defaults of the robots that have them. -->
<mujoco>
  <default>
    <!-- Collision bits: 1 is the ground, 2 the left leg and 4 the right leg. -->
    <geom type="capsule" contype="0" conaffinity="1" friction="0.9" material="shell"/>
    <joint armature="0.03"/>
    <default class="left"><geom contype="2" conaffinity="5" material="left"/></default>
    <default class="right"><geom contype="4" conaffinity="3" material="right"/></default>
    <default class="cosmetic"><geom contype="0" conaffinity="0" mass="0"/></default>

    <!-- A saturated actuator loses its implicit damping: keep kv * timestep * dof_invweight0 < 2. -->
    <default class="hip_yaw">
      <joint axis="0 0 1" range="-0.8 0.8"/>
      <position kp="300" kv="15" forcerange="-100 100"/>
    </default>
    <default class="hip_roll">
      <joint axis="1 0 0" range="-0.8 0.8"/>
      <position kp="800" kv="50" forcerange="-200 200"/>
    </default>
    <default class="hip_pitch">
      <joint axis="0 -1 0" range="-0.8 2.1"/>
      <position kp="800" kv="50" forcerange="-250 250"/>
    </default>
    <default class="knee">
      <joint axis="0 1 0" range="0 2.5"/>
      <position kp="800" kv="40" forcerange="-250 250"/>
    </default>
    <default class="ankle_pitch">
      <joint axis="0 -1 0" range="-0.9 0.7"/>
      <position kp="200" kv="8" forcerange="-150 150"/>
    </default>
    <default class="ankle_roll">
      <joint axis="1 0 0" range="-0.6 0.6"/>
      <position kp="120" kv="5" forcerange="-60 60"/>
    </default>
  </default>

  <actuator>
    <position name="left_hip_yaw" joint="left_hip_yaw" class="hip_yaw"/>
    <position name="left_hip_roll" joint="left_hip_roll" class="hip_roll"/>
    <position name="left_hip_pitch" joint="left_hip_pitch" class="hip_pitch"/>
    <position name="left_knee" joint="left_knee" class="knee"/>
    <position name="left_ankle_pitch" joint="left_ankle_pitch" class="ankle_pitch"/>
    <position name="left_ankle_roll" joint="left_ankle_roll" class="ankle_roll"/>
    <position name="right_hip_yaw" joint="right_hip_yaw" class="hip_yaw"/>
    <position name="right_hip_roll" joint="right_hip_roll" class="hip_roll"/>
    <position name="right_hip_pitch" joint="right_hip_pitch" class="hip_pitch"/>
    <position name="right_knee" joint="right_knee" class="knee"/>
    <position name="right_ankle_pitch" joint="right_ankle_pitch" class="ankle_pitch"/>
    <position name="right_ankle_roll" joint="right_ankle_roll" class="ankle_roll"/>
  </actuator>
</mujoco>
