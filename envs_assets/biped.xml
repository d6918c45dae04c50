<!--
  The reference biped: 1.75 m, 70 kg, hips 0.91 m above the ground. x is forward, y left, z up.
  The arms and head are part of the rigid trunk. A Morphology rescales this file.
-->
<mujoco model="biped">
  <compiler angle="radian"/>
  <include file="colours.xml"/>
  <include file="leg_drives.xml"/>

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
      <include file="legs.xml"/>
    </body>
  </worldbody>
</mujoco>
