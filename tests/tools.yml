# What the Python tests need: readers of our files that share no code with us.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pytest=9
  - numpy=2
  - scipy=1
  - h5py=3
  - vtk-base=9.7
  - pillow
  - jsonschema=4
  - selenium=4
  - ezdxf
  - onnx
  - onnxruntime=*=*cpu*
  - fmpy-base
