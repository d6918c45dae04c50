<!--
  The biped with a waist and arms, and the same height, mass and legs. Its "trunk" is the pelvis.
  The arms collide with the ground and the props, but not with the robot. A Morphology rescales this file.
-->
<mujoco model="humanoid">
  <compiler angle="radian"/>
  <include file="colours.xml"/>
  <include file="leg_drives.xml"/>

  <default>
    <default class="left_arm"><geom material="left"/></default>
    <default class="right_arm"><geom material="right"/></default>
    <default class="waist_yaw">
      <joint axis="0 0 1" range="-0.8 0.8" armature="0.1"/>
      <position kp="600" kv="30" forcerange="-120 120"/>
    </default>
    <default class="waist_pitch">
      <joint axis="0 1 0" range="-0.4 1" armature="0.25"/>
      <position kp="2000" kv="100" forcerange="-300 300"/>
    </default>
    <default class="shoulder_pitch">
      <joint axis="0 -1 0" range="-1 3"/>
      <position kp="250" kv="20" forcerange="-100 100"/>
    </default>
    <default class="shoulder_roll">
      <joint axis="1 0 0"/>
      <position kp="250" kv="20" forcerange="-80 80"/>
    </default>
    <default class="shoulder_yaw">
      <joint axis="0 0 1" range="-1.4 1.4"/>
      <position kp="150" kv="8" forcerange="-50 50"/>
    </default>
    <default class="elbow">
      <joint axis="0 -1 0" range="0 2.5"/>
      <position kp="200" kv="14" forcerange="-80 80"/>
    </default>
  </default>

  <worldbody>
    <body name="trunk" pos="0 0 0.91">
      <freejoint name="root"/>
      <inertial pos="0 0 0.05" mass="11.4" diaginertia="0.11 0.08 0.12"/>
      <geom name="pelvis" fromto="0 -0.06 0.05 0 0.06 0.05" size="0.095" material="dark"/>
      <include file="legs.xml"/>

      <body name="torso" pos="0 0 0.14">
        <inertial pos="0 0 0.263" mass="28.4" diaginertia="0.9 0.8 0.3"/>
        <joint name="waist_yaw" class="waist_yaw"/>
        <joint name="waist_pitch" class="waist_pitch"/>
        <geom name="chest" fromto="0 -0.07 0.31 0 0.07 0.31" size="0.115"/>
        <geom name="belly" fromto="0 0 0.07 0 0 0.2" size="0.1"/>
        <geom name="head" type="sphere" pos="0.01 0 0.595" size="0.105"/>
        <geom class="cosmetic" type="ellipsoid" pos="0 0 0.19" size="0.11 0.15 0.25"/>
        <geom class="cosmetic" fromto="0 0 0.41 0 0 0.52" size="0.045" material="dark"/>
        <geom class="cosmetic" fromto="0.075 -0.035 0.61 0.075 0.035 0.61" size="0.04" material="dark"/>

        <body name="left_upper_arm" pos="0 0.21 0.37" childclass="left_arm">
          <inertial pos="0 0 -0.13" mass="2.1" diaginertia="0.018 0.018 0.003"/>
          <joint name="left_shoulder_pitch" class="shoulder_pitch"/>
          <joint name="left_shoulder_roll" class="shoulder_roll" range="-0.5 1.8"/>
          <joint name="left_shoulder_yaw" class="shoulder_yaw"/>
          <geom name="left_upper_arm" fromto="0 0 0 0 0 -0.29" size="0.04"/>
          <body name="left_forearm" pos="0 0 -0.3">
            <inertial pos="0 0 -0.12" mass="1.2" diaginertia="0.008 0.008 0.001"/>
            <joint name="left_elbow" class="elbow"/>
            <geom name="left_forearm" fromto="0 0 -0.01 0 0 -0.28" size="0.03"/>
            <body name="left_hand" pos="0 0 -0.33">
              <inertial pos="0 0 0" mass="0.5" diaginertia="0.0004 0.0004 0.0004"/>
              <geom name="left_hand" type="sphere" size="0.04" material="dark"/>
            </body>
          </body>
        </body>

        <body name="right_upper_arm" pos="0 -0.21 0.37" childclass="right_arm">
          <inertial pos="0 0 -0.13" mass="2.1" diaginertia="0.018 0.018 0.003"/>
          <joint name="right_shoulder_pitch" class="shoulder_pitch"/>
          <joint name="right_shoulder_roll" class="shoulder_roll" range="-1.8 0.5"/>
          <joint name="right_shoulder_yaw" class="shoulder_yaw"/>
          <geom name="right_upper_arm" fromto="0 0 0 0 0 -0.29" size="0.04"/>
          <body name="right_forearm" pos="0 0 -0.3">
            <inertial pos="0 0 -0.12" mass="1.2" diaginertia="0.008 0.008 0.001"/>
            <joint name="right_elbow" class="elbow"/>
            <geom name="right_forearm" fromto="0 0 -0.01 0 0 -0.28" size="0.03"/>
            <body name="right_hand" pos="0 0 -0.33">
              <inertial pos="0 0 0" mass="0.5" diaginertia="0.0004 0.0004 0.0004"/>
              <geom name="right_hand" type="sphere" size="0.04" material="dark"/>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <actuator>
    <position name="waist_yaw" joint="waist_yaw" class="waist_yaw"/>
    <position name="waist_pitch" joint="waist_pitch" class="waist_pitch"/>
    <position name="left_shoulder_pitch" joint="left_shoulder_pitch" class="shoulder_pitch"/>
    <position name="left_shoulder_roll" joint="left_shoulder_roll" class="shoulder_roll"/>
    <position name="left_shoulder_yaw" joint="left_shoulder_yaw" class="shoulder_yaw"/>
    <position name="left_elbow" joint="left_elbow" class="elbow"/>
    <position name="right_shoulder_pitch" joint="right_shoulder_pitch" class="shoulder_pitch"/>
    <position name="right_shoulder_roll" joint="right_shoulder_roll" class="shoulder_roll"/>
    <position name="right_shoulder_yaw" joint="right_shoulder_yaw" class="shoulder_yaw"/>
    <position name="right_elbow" joint="right_elbow" class="elbow"/>
  </actuator>
</mujoco>
