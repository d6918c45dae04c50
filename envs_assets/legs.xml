<!-- The legs of the biped and of the humanoid. They hang from a trunk whose origin is between the hips. -->
<mujoco>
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
</mujoco>
