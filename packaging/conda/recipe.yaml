# The programs, the library and the Python module, for CPUs. scripts/build-conda builds it.
package:
  name: iganet
  version: 0.1.0

source:
  path: ../..

build:
  number: 0
  script:
    # A compiler launcher, such as ccache, comes from the caller's environment.
    - >-
      cmake -S . -B build -G Ninja ${CMAKE_ARGS} -DCMAKE_BUILD_TYPE=Release
      -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_PREFIX_PATH="$PREFIX"
      -DPython_EXECUTABLE="$PYTHON" -DIGANET_PYTHON=ON -DIGANET_MPI=ON -DIGANET_CAIRO=ON -DIGANET_EIGEN=ON
      -DIGANET_MUMPS=ON -DIGANET_ONNX=ON -DIGANET_FMU=ON -DIGANET_TESTS=OFF -DIGANET_UNITY=ON -DCMAKE_CXX_COMPILER_LAUNCHER="${{ env.get('CMAKE_CXX_COMPILER_LAUNCHER', default='') }}"
    - cmake --build build --parallel ${{ env.get('CMAKE_BUILD_PARALLEL_LEVEL', default='$CPU_COUNT') }}
    - cmake --install build --strip

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - ${{ stdlib('c') }}
    - cmake >=3.25
    - ninja
  # The releases of environment.yml.
  host:
    - libtorch 2.10.* cpu*
    - hdf5 2.2.* nompi*
    - highfive 3.3.*
    - nlohmann_json 3.12.*
    - cli11 2.7.*
    - spdlog 1.17.*
    - fmt 12.*
    - pugixml 1.15.*
    - libhwy 1.4.*
    - eigen 5.0.*
    - mumps-seq 5.8.*
    - libiconv
    - cairo 1.18.*
    - libprotobuf
    - libzip 1.*
    - openmpi 5.0.*
    - python
    - nanobind 2.12.*
  run:
    - python
    - numpy >=2

tests:
  - package_contents:
      bin: [iganet-train, iganet-infer, iganet-solve, iganet-export, iganet-bench]
      lib: [iganet]
      include: [iganet/iganet.h]
      files: [lib/cmake/iganet/iganet-config.cmake, share/iganet/iganet.schema.json]
  - script:
      - iganet-train --config "$PREFIX/share/iganet/configs/poisson.json" --steps 100 --output run
      - iganet-infer run --param width=1.9 --tolerance 1e-8
      - iganet-export run --output bend.c bend.onnx
      - python -c "import iganet; assert iganet.Model('run').predict()['error_estimate'] < 0.1"

about:
  summary: Networks that learn whole families of PDE solutions on spline geometry
