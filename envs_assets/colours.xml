<!-- The colours of every built-in robot. -->
<mujoco>
  <asset>
    <material name="shell" rgba="0.88 0.89 0.91 1" specular="0.3"/>
    <material name="dark" rgba="0.17 0.19 0.23 1" specular="0.3"/>
    <material name="left" rgba="0.16 0.47 0.78 1" specular="0.3"/>
    <material name="right" rgba="0.93 0.52 0.17 1" specular="0.3"/>
  </asset>
</mujoco>
