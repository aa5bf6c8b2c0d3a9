<!-- A SCARA arm with a parallel gripper, three blocks and three bowls. Metres; the table's top is z = 0. -->
<mujoco model="tabletop">
  <compiler angle="radian"/>
  <option timestep=".004" integrator="implicitfast" cone="elliptic" impratio="10"/>
  <statistic extent="1.5"/>
  <visual>
    <quality shadowsize="0" offsamples="0" numslices="14" numstacks="4" numquads="1"/>
    <global offwidth="896" offheight="560"/>
    <headlight ambient=".5 .5 .5" diffuse=".2 .2 .2" specular="0 0 0"/>
  </visual>
  <asset>
    <material name="shell" rgba=".9 .91 .93 1"/>
    <material name="joint" rgba=".2 .23 .28 1"/>
    <material name="china" rgba=".62 .72 .78 1"/>
  </asset>
  <default>
    <geom type="box"/>
    <default class="ghost"><geom contype="0" conaffinity="0"/></default>
    <default class="block"><geom size=".022 .022 .022" mass=".05"/></default>
    <default class="finger"><geom size=".004 .012 .028" mass=".05" friction="2" material="joint"/></default>
    <default class="floor"><geom type="cylinder" size=".072 .002" material="china" contype="0" conaffinity="0"/></default>
    <default class="rim"><geom size=".003 .0242 .008" material="china"/></default>
  </default>

  <worldbody>
    <light name="sun" directional="true" dir=".3 .5 -1" diffuse=".4 .4 .4" specular="0 0 0" castshadow="false"/>
    <camera name="main" pos="0 -.01 .85" xyaxes="1 0 0 0 1 0" fovy="32"/>
    <camera name="left" pos="-.34 -.42 .3" xyaxes=".8 -.6 0 .29 .39 .87" fovy="34"/>
    <camera name="right" pos=".34 -.42 .3" xyaxes=".8 .6 0 -.29 .39 .87" fovy="34"/>
    <camera name="overview" pos=".3 -.72 .6" xyaxes=".96 .3 0 -.15 .47 .87" fovy="36"/>
    <geom size="20 20 .01" pos="0 0 -.7" rgba=".42 .45 .5 1"/>
    <geom name="table" size=".52 .38 .02" pos="0 .1 -.02"/>

    <body name="left_bowl" mocap="true">
      <geom class="floor"/>
      <replicate count="10" euler="0 0 .6283"><geom class="rim" pos=".071 0 .008"/></replicate>
    </body>
    <body name="middle_bowl" mocap="true">
      <geom class="floor"/>
      <replicate count="10" euler="0 0 .6283"><geom class="rim" pos=".071 0 .008"/></replicate>
    </body>
    <body name="right_bowl" mocap="true">
      <geom class="floor"/>
      <replicate count="10" euler="0 0 .6283"><geom class="rim" pos=".071 0 .008"/></replicate>
    </body>

    <body name="red"><freejoint name="red"/><geom class="block" rgba=".85 .12 .12 1"/></body>
    <body name="green"><freejoint name="green"/><geom class="block" rgba=".12 .62 .2 1"/></body>
    <body name="blue"><freejoint name="blue"/><geom class="block" rgba=".12 .28 .85 1"/></body>
    <body name="yellow"><freejoint name="yellow"/><geom class="block" rgba=".97 .8 .08 1"/></body>
    <body name="purple"><freejoint name="purple"/><geom class="block" rgba=".52 .18 .68 1"/></body>

    <body name="person" mocap="true" childclass="ghost">
      <geom name="sleeve" type="capsule" size=".032" fromto="0 -.11 0 0 -.45 .03"/>
      <body name="hand">
        <geom name="palm" type="ellipsoid" size=".036 .06 .014" pos="0 -.03 0"/>
        <geom name="thumb" type="capsule" size=".009" fromto="-.025 -.04 0 -.058 -.005 0"/>
        <replicate count="4" offset=".017 0 0">
          <geom name="finger" type="capsule" size=".0075" fromto="-.025 0 0 -.025 .06 0"/>
        </replicate>
      </body>
    </body>

    <!-- With both hinges at zero the arm points along -y. -->
    <body name="base" pos="0 .38 0" childclass="ghost">
      <geom type="cylinder" size=".055 .14" pos="0 0 .14" material="joint"/>
      <body name="upper_arm" pos="0 0 .3" gravcomp="1">
        <joint name="shoulder" axis="0 0 1" armature=".05"/>
        <geom type="cylinder" size=".056 .02" mass=".1" material="shell"/>
        <geom size=".04 .15 .018" pos="0 -.15 0" mass=".4" material="shell"/>
        <body name="forearm" pos="0 -.3 -.04" gravcomp="1">
          <joint name="elbow" axis="0 0 1" armature=".05"/>
          <geom type="cylinder" size=".045 .042" pos="0 0 .022" mass=".1" material="joint"/>
          <geom size=".036 .15 .018" pos="0 -.15 0" mass=".3" material="shell"/>
          <geom type="cylinder" size=".052 .024" pos="0 -.3 0" mass=".1" rgba=".95 .5 .1 1"/>
          <body name="gripper" pos="0 -.3 -.26" gravcomp="1">
            <joint name="lift" type="slide" axis="0 0 1"/>
            <joint name="wrist" axis="0 0 1" armature=".01"/>
            <geom type="cylinder" size=".009 .125" pos="0 0 .18" mass=".1" rgba=".7 .72 .75 1"/>
            <geom size=".044 .014 .008" pos="0 0 .05" mass=".1" material="joint"/>
            <body name="left_finger" gravcomp="1">
              <joint name="left_finger" type="slide" axis="-1 0 0" armature=".1"/>
              <geom class="finger" pos="-.004 0 .016"/>
            </body>
            <body name="right_finger" gravcomp="1">
              <joint name="right_finger" type="slide" axis="1 0 0" armature=".1"/>
              <geom class="finger" pos=".004 0 .016"/>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <actuator>
    <position joint="shoulder" kp="400" dampratio="1"/>
    <position joint="elbow" kp="300" dampratio="1"/>
    <position joint="lift" kp="2000" dampratio="1"/>
    <position joint="wrist" kp="40" dampratio="1"/>
    <position joint="left_finger" kp="400" dampratio="1"/>
    <position joint="right_finger" kp="400" dampratio="1"/>
  </actuator>
</mujoco>
