<!-- A junction, seen from a car that faces +y. Metres. Each scene moves the mocap bodies. -->
<mujoco model="street">
  <option><flag contact="disable"/></option>
  <statistic extent="20"/>
  <visual>
    <quality shadowsize="0" offsamples="0" numslices="10" numstacks="4" numquads="1"/>
    <global offwidth="896" offheight="560"/>
    <headlight ambient=".55 .55 .55" diffuse=".15 .15 .15" specular="0 0 0"/>
  </visual>
  <asset>
    <model name="person" file="person.xml"/>
    <model name="car" file="car.xml"/>
    <material name="glow" emission="1"/>
    <material name="paving" rgba=".7 .69 .66 1"/>
    <material name="white" rgba=".95 .95 .95 1"/>
    <material name="steel" rgba=".22 .25 .27 1"/>
    <material name="glass" rgba=".25 .33 .42 1"/>
  </asset>
  <default><geom type="box" contype="0" conaffinity="0"/></default>

  <worldbody>
    <light name="sun" directional="true" dir=".3 .5 -1" diffuse=".45 .45 .45" specular="0 0 0" castshadow="false"/>
    <camera name="overview" pos="0 -16.5 7.5" xyaxes="1 0 0 0 .4 .92" fovy="44"/>
    <geom name="sky" size="90 .1 40" pos="0 45 20" material="glow"/>
    <geom size="60 45 .05" pos="0 0 -.05" rgba=".32 .33 .35 1"/>

    <!-- The road narrows before the crossing, so whatever stands on the kerb can hide a part of it. -->
    <geom size="20 12 .05" pos="21.6 -14.8 .05" material="paving"/>
    <geom size="20 12 .05" pos="-21.6 -14.8 .05" material="paving"/>
    <geom size="20 2.3 .05" pos="24.1 -.5 .05" material="paving"/>
    <geom size="20 2.3 .05" pos="-24.1 -.5 .05" material="paving"/>
    <geom size="20 18 .05" pos="23.2 25.5 .05" material="paving"/>
    <geom size="20 18 .05" pos="-23.2 25.5 .05" material="paving"/>
    <replicate count="8" offset="1 0 0"><geom size=".28 1 .005" pos="-3.5 -.5 0" material="white"/></replicate>
    <replicate count="8" offset="0 4 0"><geom size=".07 1 .005" pos="0 10 0" material="white"/></replicate>
    <geom size="1.5 .12 .005" pos="0 -5.6 0" material="white"/>

    <geom name="house0" size="3.5 5 4" pos="-8.5 15 4"/>
    <geom name="house1" size="3.5 5 4.5" pos="8.5 15 4.5"/>
    <geom name="house2" size="5 5 5.5" pos="-17.2 15.1 5.5"/>
    <geom name="house3" size="5 5 3.8" pos="17.2 15.1 3.8"/>
    <geom name="house4" size="4 7 6" pos="-9 29 6"/>
    <geom name="house5" size="4 7 5" pos="9 29 5"/>
    <replicate count="2" offset="0 0 3">
      <replicate count="5" offset="2.4 0 0">
        <geom size=".55 .15 .75" pos="-16 10 2.6" material="glass"/>
        <geom size=".55 .15 .75" pos="6.4 10 2.6" material="glass"/>
      </replicate>
    </replicate>

    <body name="ego" mocap="true" pos="0 -8 0">
      <frame pos="0 .2 0"><attach model="car" body="shell" prefix="ego_"/></frame>
      <camera name="main" pos="0 0 1.7" xyaxes="1 0 0 0 0 1" fovy="45"/>
      <camera name="left" pos="-.95 0 1.7" xyaxes="1 0 0 0 0 1" fovy="45"/>
      <camera name="right" pos=".95 0 1.7" xyaxes="1 0 0 0 0 1" fovy="45"/>
    </body>

    <body name="signal" mocap="true">
      <geom type="cylinder" size=".06 1.3" pos="0 0 1.3" material="steel"/>
      <geom size=".3 .12 .75" pos="0 0 3.3" rgba=".08 .08 .08 1"/>
      <geom type="sphere" size=".17" pos="0 -.1 3.3" rgba=".22 .18 .08 1"/>
      <geom name="green_lamp" type="sphere" size=".23" pos="0 -.1 2.83" material="glow"/>
      <body name="red_light"><geom name="red_lamp" type="sphere" size=".23" pos="0 -.1 3.77" material="glow"/></body>
    </body>

    <body name="sign" mocap="true">
      <geom type="cylinder" size=".05 1.3" pos="0 .1 1.3" material="steel"/>
      <body name="stop_sign" pos="0 0 3.05">
        <!-- Four bars make an octagon. -->
        <replicate count="4" euler="0 45 0">
          <geom size=".6 .01 .2485" material="white"/>
          <geom size=".53 .02 .2195" rgba=".85 .06 .08 1"/>
        </replicate>
        <replicate count="4" offset=".21 0 0"><geom size=".075 .03 .13" pos="-.315 0 0" material="white"/></replicate>
      </body>
    </body>

    <body name="arrow" mocap="true">
      <geom size="1.2 .03 .55" rgba=".05 .25 .75 1"/>
      <geom size=".75 .05 .1" pos="-.1 0 0" material="white"/>
      <geom size=".36 .05 .1" pos=".58 0 .19" euler="0 42 0" material="white"/>
      <geom size=".36 .05 .1" pos=".58 0 -.19" euler="0 -42 0" material="white"/>
    </body>
    <body name="roadworks" mocap="true">
      <geom size="5.2 .04 .04" pos="0 1.1 4.9" material="steel"/>
      <replicate count="2" offset="10.4 0 0"><geom type="cylinder" size=".06 2.45" pos="-5.2 1.1 2.45" material="steel"/></replicate>
      <geom size="3 .04 .2" pos="0 8.2 .95" material="white"/>
      <replicate count="4" offset="1.6 0 0">
        <geom size=".4 .06 .21" pos="-2.4 8.2 .95" rgba=".95 .45 .05 1"/>
        <geom size=".05 .05 .4" pos="-2.4 8.2 .4" material="steel"/>
      </replicate>
    </body>

    <body name="lamp_post" mocap="true">
      <geom type="cylinder" size=".2 .95" pos="0 0 .95" material="steel"/>
      <geom type="cylinder" size=".06 1.3" pos="0 0 3.2" material="steel"/>
      <geom type="sphere" size=".24" pos="0 0 4.6" rgba="1 .95 .75 1" material="glow"/>
    </body>
    <body name="banner" mocap="true">
      <geom type="cylinder" size=".025 1.1" pos="0 0 1.1" material="steel"/>
      <geom size=".21 .02 .46" pos="0 -.04 2.48" rgba=".5 .25 .6 1"/>
    </body>

    <body name="car" mocap="true"><attach model="car" body="shell" prefix="car_"/></body>
    <body name="walker" mocap="true"><attach model="person" body="figure" prefix="walker_"/></body>
    <body name="lurker" mocap="true"><attach model="person" body="figure" prefix="lurker_"/></body>
    <body name="bystander" mocap="true"><attach model="person" body="figure" prefix="bystander_"/></body>
    <body name="stroller" mocap="true"><attach model="person" body="figure" prefix="stroller_"/></body>
  </worldbody>
</mujoco>
