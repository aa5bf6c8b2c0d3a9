<mujoco model="car">
  <worldbody>
    <body name="shell">
      <geom name="paint" type="box" size=".8 1.8 .28" pos="0 0 .55" rgba=".95 .95 .97 1"/>
      <geom type="box" size=".72 .95 .22" pos="0 -.2 1.05" rgba=".16 .22 .3 1"/>
      <geom name="roof" type="box" size=".74 .97 .03" pos="0 -.2 1.3" rgba=".95 .95 .97 1"/>
      <geom type="cylinder" size=".33" fromto="-.84 1.15 .33 .84 1.15 .33" rgba=".07 .07 .07 1"/>
      <geom type="cylinder" size=".33" fromto="-.84 -1.15 .33 .84 -1.15 .33" rgba=".07 .07 .07 1"/>
    </body>
  </worldbody>
</mujoco>
