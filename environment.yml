# What iganet needs to build, test and run. scripts/run adds the CPU or the CUDA build of
# LibTorch to this list, and the CUDA toolkit with the latter.
name: iganet
channels:
  - conda-forge
dependencies:
  - libtorch=2.10
  - hdf5=2.2
  - highfive=3.3
  - nlohmann_json=3.12
  - cli11=2.7
  - spdlog=1.17
  - fmt=12
  - pugixml=1.15
  - libhwy=1.4
  - eigen=5.0
  - mumps-seq=5.8
  - cairo=1.18
  - libprotobuf
  - libzip=1
  - openmpi=5.0
  - python=3.13
  - nanobind=2.12
  - numpy=2
  - scipy=1
  - h5py=3
  - pip
  - scikit-build-core=1
  - catch2=3.16
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - gcc=14
  - gxx=14
