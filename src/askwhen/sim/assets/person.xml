<mujoco model="person">
  <worldbody>
    <body name="figure">
      <geom name="left_leg" type="capsule" size=".1" fromto="-.1 0 .1 -.08 0 .85" rgba=".15 .17 .25 1"/>
      <geom name="right_leg" type="capsule" size=".1" fromto=".1 0 .1 .08 0 .85" rgba=".15 .17 .25 1"/>
      <geom name="coat" type="capsule" size=".2" fromto="0 0 .95 0 0 1.3"/>
      <geom name="left_sleeve" type="capsule" size=".06" fromto="-.2 0 1.38 -.25 0 .85"/>
      <geom name="right_sleeve" type="capsule" size=".06" fromto=".2 0 1.38 .25 0 .85"/>
      <geom name="head" type="sphere" size=".135" pos="0 0 1.63"/>
    </body>
  </worldbody>
</mujoco>
