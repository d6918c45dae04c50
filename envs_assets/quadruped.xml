<!--
  A dog-sized quadruped: 20 kg, with hips 0.46 m apart and 0.39 m above the ground as it stands. Its feet are balls.
  x is forward, y left, z up. The torque limits are those of commercial robots, for this mass and leg length.
-->
<mujoco model="quadruped">
  <compiler angle="radian"/>
  <include file="colours.xml"/>

  <default>
    <!-- Collision bits: 1 is the ground, and each leg has one of 2, 4, 8 and 16. -->
    <geom type="capsule" contype="0" conaffinity="1" friction="0.9" material="shell"/>
    <joint armature="0.02"/>
    <default class="front_left"><geom contype="2" conaffinity="29" material="left"/></default>
    <default class="front_right"><geom contype="4" conaffinity="27" material="right"/></default>
    <default class="hind_left"><geom contype="8" conaffinity="23" material="left"/></default>
    <default class="hind_right"><geom contype="16" conaffinity="15" material="right"/></default>
    <default class="cosmetic"><geom contype="0" conaffinity="0" mass="0"/></default>

    <default class="hip_roll">
      <joint axis="1 0 0" range="-0.85 0.85"/>
      <position kp="120" kv="4" forcerange="-40 40"/>
    </default>
    <default class="hip_pitch">
      <joint axis="0 -1 0" range="-2.6 1"/>
      <position kp="120" kv="4" forcerange="-40 40"/>
    </default>
    <default class="knee">
      <joint axis="0 -1 0" range="0.3 2.7"/>
      <position kp="120" kv="3" forcerange="-60 60"/>
    </default>
  </default>

  <worldbody>
    <body name="trunk" pos="0 0 0.505">
      <freejoint name="root"/>
      <inertial pos="0 0 0.01" mass="13.2" diaginertia="0.09 0.36 0.4"/>
      <geom name="pelvis" fromto="-0.21 -0.04 0.01 -0.21 0.04 0.01" size="0.075" material="dark"/>
      <geom name="chest" fromto="0.2 -0.04 0.01 0.2 0.04 0.01" size="0.08" material="dark"/>
      <geom name="belly" fromto="-0.16 0 0.015 0.16 0 0.015" size="0.09"/>
      <geom name="head" fromto="0.32 0 0.09 0.38 0 0.08" size="0.055"/>
      <geom class="cosmetic" fromto="0.23 0 0.03 0.31 0 0.085" size="0.04" material="dark"/>

      <body name="front_left_thigh" pos="0.23 0.11 0" childclass="front_left">
        <inertial pos="0 0 -0.05" mass="1.4" diaginertia="0.009 0.009 0.0015"/>
        <joint name="front_left_hip_roll" class="hip_roll"/>
        <joint name="front_left_hip_pitch" class="hip_pitch"/>
        <geom name="front_left_thigh" fromto="0 0 -0.01 0 0 -0.23" size="0.026"/>
        <body name="front_left_shank" pos="0 0 -0.24">
          <inertial pos="0 0 -0.12" mass="0.3" diaginertia="0.0022 0.0022 0.0001"/>
          <joint name="front_left_knee" class="knee"/>
          <geom name="front_left_shank" fromto="0 0 0 0 0 -0.17" size="0.014"/>
          <geom name="front_left_foot" type="sphere" pos="0 0 -0.24" size="0.025" material="dark"/>
          <geom class="cosmetic" fromto="0 0 -0.17 0 0 -0.23" size="0.014" material="left"/>
        </body>
      </body>

      <body name="front_right_thigh" pos="0.23 -0.11 0" childclass="front_right">
        <inertial pos="0 0 -0.05" mass="1.4" diaginertia="0.009 0.009 0.0015"/>
        <joint name="front_right_hip_roll" class="hip_roll"/>
        <joint name="front_right_hip_pitch" class="hip_pitch"/>
        <geom name="front_right_thigh" fromto="0 0 -0.01 0 0 -0.23" size="0.026"/>
        <body name="front_right_shank" pos="0 0 -0.24">
          <inertial pos="0 0 -0.12" mass="0.3" diaginertia="0.0022 0.0022 0.0001"/>
          <joint name="front_right_knee" class="knee"/>
          <geom name="front_right_shank" fromto="0 0 0 0 0 -0.17" size="0.014"/>
          <geom name="front_right_foot" type="sphere" pos="0 0 -0.24" size="0.025" material="dark"/>
          <geom class="cosmetic" fromto="0 0 -0.17 0 0 -0.23" size="0.014" material="right"/>
        </body>
      </body>

      <body name="hind_left_thigh" pos="-0.23 0.11 0" childclass="hind_left">
        <inertial pos="0 0 -0.05" mass="1.4" diaginertia="0.009 0.009 0.0015"/>
        <joint name="hind_left_hip_roll" class="hip_roll"/>
        <joint name="hind_left_hip_pitch" class="hip_pitch"/>
        <geom name="hind_left_thigh" fromto="0 0 -0.01 0 0 -0.23" size="0.026"/>
        <body name="hind_left_shank" pos="0 0 -0.24">
          <inertial pos="0 0 -0.12" mass="0.3" diaginertia="0.0022 0.0022 0.0001"/>
          <joint name="hind_left_knee" class="knee"/>
          <geom name="hind_left_shank" fromto="0 0 0 0 0 -0.17" size="0.014"/>
          <geom name="hind_left_foot" type="sphere" pos="0 0 -0.24" size="0.025" material="dark"/>
          <geom class="cosmetic" fromto="0 0 -0.17 0 0 -0.23" size="0.014" material="left"/>
        </body>
      </body>

      <body name="hind_right_thigh" pos="-0.23 -0.11 0" childclass="hind_right">
        <inertial pos="0 0 -0.05" mass="1.4" diaginertia="0.009 0.009 0.0015"/>
        <joint name="hind_right_hip_roll" class="hip_roll"/>
        <joint name="hind_right_hip_pitch" class="hip_pitch"/>
        <geom name="hind_right_thigh" fromto="0 0 -0.01 0 0 -0.23" size="0.026"/>
        <body name="hind_right_shank" pos="0 0 -0.24">
          <inertial pos="0 0 -0.12" mass="0.3" diaginertia="0.0022 0.0022 0.0001"/>
          <joint name="hind_right_knee" class="knee"/>
          <geom name="hind_right_shank" fromto="0 0 0 0 0 -0.17" size="0.014"/>
          <geom name="hind_right_foot" type="sphere" pos="0 0 -0.24" size="0.025" material="dark"/>
          <geom class="cosmetic" fromto="0 0 -0.17 0 0 -0.23" size="0.014" material="right"/>
        </body>
      </body>
    </body>
  </worldbody>

  <actuator>
    <position name="front_left_hip_roll" joint="front_left_hip_roll" class="hip_roll"/>
    <position name="front_left_hip_pitch" joint="front_left_hip_pitch" class="hip_pitch"/>
    <position name="front_left_knee" joint="front_left_knee" class="knee"/>
    <position name="front_right_hip_roll" joint="front_right_hip_roll" class="hip_roll"/>
    <position name="front_right_hip_pitch" joint="front_right_hip_pitch" class="hip_pitch"/>
    <position name="front_right_knee" joint="front_right_knee" class="knee"/>
    <position name="hind_left_hip_roll" joint="hind_left_hip_roll" class="hip_roll"/>
    <position name="hind_left_hip_pitch" joint="hind_left_hip_pitch" class="hip_pitch"/>
    <position name="hind_left_knee" joint="hind_left_knee" class="knee"/>
    <position name="hind_right_hip_roll" joint="hind_right_hip_roll" class="hip_roll"/>
    <position name="hind_right_hip_pitch" joint="hind_right_hip_pitch" class="hip_pitch"/>
    <position name="hind_right_knee" joint="hind_right_knee" class="knee"/>
  </actuator>
</mujoco>
