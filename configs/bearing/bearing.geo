// A plain bearing, in millimetres: a housing on a foot with two bolt holes, and a bush.
// "gmsh bearing.geo -0 -o bearing.step" writes the STEP file. Gmsh names no solids, so its two
// products were then renamed "housing" and "bush".
SetFactory("OpenCASCADE");
Box(1) = {-45, 0, 0, 90, 10, 24};
Box(2) = {-20, 0, 0, 40, 26, 24};
Cylinder(3) = {0, 26, 0, 0, 0, 24, 20};
BooleanUnion(4) = { Volume{1}; Delete; }{ Volume{2, 3}; Delete; };
Cylinder(5) = {-34, 0, 12, 0, 10, 0, 5};
Cylinder(6) = {34, 0, 12, 0, 10, 0, 5};
Cylinder(7) = {0, 26, 0, 0, 0, 24, 14};
Cylinder(8) = {0, 26, 0, 0, 0, 24, 10};
BooleanDifference(1) = { Volume{4}; Delete; }{ Volume{5, 6, 7}; Delete; };
Cylinder(7) = {0, 26, 0, 0, 0, 24, 14};
BooleanDifference(2) = { Volume{7}; Delete; }{ Volume{8}; Delete; };
