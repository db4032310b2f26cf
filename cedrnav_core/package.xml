<?xml version="1.0"?>
<package format="3">
  <name>cedrnav_core</name>
  <version>0.1.0</version>
  <description>The ROS-free core of cedrnav. Its other dependencies come from pip.</description>
  <maintainer email="maintainers@cedrnav.example">cedrnav maintainers</maintainer>
  <license>Apache-2.0</license>
  <exec_depend>python3-numpy</exec_depend>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
