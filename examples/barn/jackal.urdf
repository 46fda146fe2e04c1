<?xml version="1.0"?>
<!-- A four-wheeled skid-steer robot of a Clearpath Jackal's size and weight. The body's box covers the wheels. -->
<robot name="jackal">
  <link name="body">
    <inertial><mass value="15"/><inertia ixx="0.3" iyy="0.4" izz="0.45" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 0.06"/><geometry><box size="0.508 0.430 0.184"/></geometry></collision>
  </link>
  <link name="front_left">
    <inertial><mass value="0.5"/><inertia ixx="0.0013" iyy="0.0024" izz="0.0013" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin rpy="1.570796 0 0"/><geometry><cylinder radius="0.098" length="0.04"/></geometry></collision>
  </link>
  <joint name="front_left" type="continuous">
    <parent link="body"/><child link="front_left"/><origin xyz="0.131 0.188 0"/><axis xyz="0 1 0"/>
  </joint>
  <link name="rear_left">
    <inertial><mass value="0.5"/><inertia ixx="0.0013" iyy="0.0024" izz="0.0013" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin rpy="1.570796 0 0"/><geometry><cylinder radius="0.098" length="0.04"/></geometry></collision>
  </link>
  <joint name="rear_left" type="continuous">
    <parent link="body"/><child link="rear_left"/><origin xyz="-0.131 0.188 0"/><axis xyz="0 1 0"/>
  </joint>
  <link name="front_right">
    <inertial><mass value="0.5"/><inertia ixx="0.0013" iyy="0.0024" izz="0.0013" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin rpy="1.570796 0 0"/><geometry><cylinder radius="0.098" length="0.04"/></geometry></collision>
  </link>
  <joint name="front_right" type="continuous">
    <parent link="body"/><child link="front_right"/><origin xyz="0.131 -0.188 0"/><axis xyz="0 1 0"/>
  </joint>
  <link name="rear_right">
    <inertial><mass value="0.5"/><inertia ixx="0.0013" iyy="0.0024" izz="0.0013" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin rpy="1.570796 0 0"/><geometry><cylinder radius="0.098" length="0.04"/></geometry></collision>
  </link>
  <joint name="rear_right" type="continuous">
    <parent link="body"/><child link="rear_right"/><origin xyz="-0.131 -0.188 0"/><axis xyz="0 1 0"/>
  </joint>
</robot>
