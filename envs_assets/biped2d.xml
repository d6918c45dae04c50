<!--
  The planar biped of the SIMBICON paper (Yin, Loken and van de Panne, 2007): 90 kg, with hips 0.94 m above the
  ground. x is forward and z up. Both legs move in the plane y = 0, and are only drawn to either side of it.
-->
<mujoco model="biped2d">
  <compiler angle="radian"/>
  <include file="colours.xml"/>

  <default>
    <geom type="capsule" contype="0" conaffinity="1" friction="0.65" material="shell"/>
    <!-- The armature keeps kv * timestep * dof_invweight0 < 2, so that a saturated joint cannot chatter. -->
    <joint axis="0 -1 0" armature="0.08"/>
    <position kp="300" kv="30" forcerange="-370 370"/>
    <default class="root"><joint armature="0"/></default>
    <default class="hidden"><geom group="3"/></default>
    <default class="cosmetic"><geom contype="0" conaffinity="0" mass="0"/></default>
    <default class="hip"><joint range="-1.5 3"/></default>
    <default class="knee"><joint axis="0 1 0" range="0 3"/></default>
    <default class="ankle"><joint range="-1.6 1.2"/></default>
  </default>

  <worldbody>
    <body name="trunk" pos="0 0 0.94">
      <joint name="root_x" class="root" type="slide" axis="1 0 0"/>
      <joint name="root_z" class="root" type="slide" axis="0 0 1" ref="0.94"/>
      <joint name="root_pitch" class="root" axis="0 1 0"/>
      <inertial pos="0 0 0.24" mass="70" diaginertia="1.475 1.475 0.5"/>
      <geom name="pelvis" type="sphere" pos="0 0 0.03" size="0.1" material="dark"/>
      <geom name="chest" type="sphere" pos="0 0 0.37" size="0.11"/>
      <geom name="head" type="sphere" pos="0.01 0 0.59" size="0.095"/>
      <geom class="cosmetic" fromto="0 0 0.17 0 0 0.37" size="0.112"/>
      <geom class="cosmetic" fromto="0 0 0.45 0 0 0.54" size="0.045" material="dark"/>

      <body name="left_thigh">
        <inertial pos="0 0 -0.225" mass="5" diaginertia="0.0885 0.0885 0.01"/>
        <joint name="left_hip" class="hip"/>
        <geom name="left_thigh" class="hidden" fromto="0 0 -0.04 0 0 -0.44" size="0.045"/>
        <geom class="cosmetic" fromto="0 0.06 -0.02 0 0.06 -0.44" size="0.05" material="left"/>
        <body name="left_shank" pos="0 0 -0.45">
          <inertial pos="0 0 -0.225" mass="4" diaginertia="0.0696 0.0696 0.005"/>
          <joint name="left_knee" class="knee"/>
          <geom name="left_shank" class="hidden" fromto="0 0 -0.01 0 0 -0.38" size="0.03"/>
          <geom class="cosmetic" fromto="0 0.06 -0.01 0 0.06 -0.43" size="0.036" material="left"/>
          <body name="left_foot" pos="0 0 -0.45">
            <inertial pos="0.04 0 -0.02" mass="1" diaginertia="0.001 0.01 0.01"/>
            <joint name="left_ankle" class="ankle"/>
            <geom name="left_foot" class="hidden" fromto="-0.05 0 -0.03 0.13 0 -0.03" size="0.01"/>
            <geom class="cosmetic" type="box" pos="0.04 0.06 -0.022" size="0.1 0.04 0.018" material="dark"/>
          </body>
        </body>
      </body>

      <body name="right_thigh">
        <inertial pos="0 0 -0.225" mass="5" diaginertia="0.0885 0.0885 0.01"/>
        <joint name="right_hip" class="hip"/>
        <geom name="right_thigh" class="hidden" fromto="0 0 -0.04 0 0 -0.44" size="0.045"/>
        <geom class="cosmetic" fromto="0 -0.06 -0.02 0 -0.06 -0.44" size="0.05" material="right"/>
        <body name="right_shank" pos="0 0 -0.45">
          <inertial pos="0 0 -0.225" mass="4" diaginertia="0.0696 0.0696 0.005"/>
          <joint name="right_knee" class="knee"/>
          <geom name="right_shank" class="hidden" fromto="0 0 -0.01 0 0 -0.38" size="0.03"/>
          <geom class="cosmetic" fromto="0 -0.06 -0.01 0 -0.06 -0.43" size="0.036" material="right"/>
          <body name="right_foot" pos="0 0 -0.45">
            <inertial pos="0.04 0 -0.02" mass="1" diaginertia="0.001 0.01 0.01"/>
            <joint name="right_ankle" class="ankle"/>
            <geom name="right_foot" class="hidden" fromto="-0.05 0 -0.03 0.13 0 -0.03" size="0.01"/>
            <geom class="cosmetic" type="box" pos="0.04 -0.06 -0.022" size="0.1 0.04 0.018" material="dark"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <actuator>
    <position name="left_hip" joint="left_hip"/>
    <position name="left_knee" joint="left_knee"/>
    <position name="left_ankle" joint="left_ankle"/>
    <position name="right_hip" joint="right_hip"/>
    <position name="right_knee" joint="right_knee"/>
    <position name="right_ankle" joint="right_ankle"/>
  </actuator>
</mujoco>
