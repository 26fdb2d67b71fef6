<?xml version="1.0"?>
<xml>
<Geometry type="TensorBSpline2" id="0"><Basis type="TensorBSplineBasis2">
<Basis index="0"><KnotVector degree="1">0 0 1 1</KnotVector></Basis>
<Basis index="1"><KnotVector degree="1" mode="uniform" csize="2"/></Basis>
</Basis><coefs geoDim="2">0 0 1 0 0 1 1 1</coefs></Geometry>
<Geometry type="TensorBSpline2" id="1"><Basis type="TensorBSplineBasis2">
<Basis index="0"><KnotVector degree="1">0 0 1 1</KnotVector></Basis>
<Basis index="1"><KnotVector degree="1" mode="uniform" csize="2"/></Basis>
</Basis><coefs geoDim="2">1 0 2 0 1 1 2 1</coefs></Geometry>
<MultiPatch parDim="2"><patches type="id_range">0 1</patches>
<interfaces>0 2 1 1 0 1 1 1</interfaces><boundary name="ends">0 1 1 2</boundary></MultiPatch>
</xml>
