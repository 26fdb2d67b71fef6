<xml><Geometry type="Nurbs"><Basis type="NurbsBasis">
<Basis><KnotVector degree="2">0 0 0 1 1 1</KnotVector></Basis><weights>1 0.7071 1</weights>
</Basis><coefs geoDim="3">1 0 0 <!-- the corner --> 1 1 0 0 1 1/2</coefs></Geometry></xml>
