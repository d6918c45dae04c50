<!--
  The reference biped: 1.75 m, 70 kg, hips 0.91 m above the ground. x is forward, y left, z up.
  The arms and head are part of the rigid trunk. A Morphology rescales this file.
-->
<mujoco model="biped">
  <compiler angle="radian"/>
  <include file="colours.xml"/>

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

  <worldbody>
    <body name="trunk" pos="0 0 0.91">
      <freejoint name="root"/>
      <inertial pos="0 0 0.29" mass="47.4" diaginertia="2.6 2.2 0.7"/>
      <geom name="pelvis" fromto="0 -0.06 0.05 0 0.06 0.05" size="0.095" material="dark"/>
      <geom name="chest" fromto="0 -0.07 0.45 0 0.07 0.45" size="0.115"/>
      <geom name="head" type="sphere" pos="0.01 0 0.735" size="0.105"/>
      <geom class="cosmetic" type="ellipsoid" pos="0 0 0.32" size="0.11 0.155 0.26"/>
      <geom class="cosmetic" fromto="0 0 0.55 0 0 0.66" size="0.045" material="dark"/>
      <geom class="cosmetic" fromto="0.075 -0.035 0.75 0.075 0.035 0.75" size="0.04" material="dark"/>

      <body name="left_thigh" pos="0 0.09 0" childclass="left">
        <inertial pos="0 0 -0.18" mass="7" diaginertia="0.125 0.125 0.025"/>
        <joint name="left_hip_yaw" class="hip_yaw"/>
        <joint name="left_hip_roll" class="hip_roll"/>
        <joint name="left_hip_pitch" class="hip_pitch"/>
        <geom name="left_thigh" fromto="0 0 -0.04 0 0 -0.41" size="0.055"/>
        <body name="left_shank" pos="0 0 -0.42">
          <inertial pos="0 0 -0.18" mass="3.3" diaginertia="0.052 0.052 0.005"/>
          <joint name="left_knee" class="knee"/>
          <geom name="left_shank" fromto="0 0 -0.01 0 0 -0.39" size="0.042"/>
          <body name="left_foot" pos="0 0 -0.42">
            <inertial pos="0.04 0 -0.04" mass="1" diaginertia="0.0012 0.005 0.0055"/>
            <joint name="left_ankle_pitch" class="ankle_pitch"/>
            <joint name="left_ankle_roll" class="ankle_roll"/>
            <geom name="left_foot" type="box" pos="0.045 0 -0.045" size="0.125 0.05 0.025" material="dark"/>
          </body>
        </body>
      </body>

      <body name="right_thigh" pos="0 -0.09 0" childclass="right">
        <inertial pos="0 0 -0.18" mass="7" diaginertia="0.125 0.125 0.025"/>
        <joint name="right_hip_yaw" class="hip_yaw"/>
        <joint name="right_hip_roll" class="hip_roll"/>
        <joint name="right_hip_pitch" class="hip_pitch"/>
        <geom name="right_thigh" fromto="0 0 -0.04 0 0 -0.41" size="0.055"/>
        <body name="right_shank" pos="0 0 -0.42">
          <inertial pos="0 0 -0.18" mass="3.3" diaginertia="0.052 0.052 0.005"/>
          <joint name="right_knee" class="knee"/>
          <geom name="right_shank" fromto="0 0 -0.01 0 0 -0.39" size="0.042"/>
          <body name="right_foot" pos="0 0 -0.42">
            <inertial pos="0.04 0 -0.04" mass="1" diaginertia="0.0012 0.005 0.0055"/>
            <joint name="right_ankle_pitch" class="ankle_pitch"/>
            <joint name="right_ankle_roll" class="ankle_roll"/>
            <geom name="right_foot" type="box" pos="0.045 0 -0.045" size="0.125 0.05 0.025" material="dark"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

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
