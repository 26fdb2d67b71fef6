# A project of its own, which scripts/compile-gpu configures for each platform. It compiles the
# host side of the GPU code against LibTorch's headers alone, and so needs no GPU build of LibTorch.
#   PLATFORM  cuda or hip
#   HEADERS   folders with the headers of LibTorch and of the other libraries
cmake_minimum_required(VERSION 3.25)
project(iganet_gpu_check LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(IGANET_WERROR ON)

# Stands in for LibTorch's target. A CPU build lacks the one header that these definitions skip.
add_library(torch_${PLATFORM} INTERFACE IMPORTED)
target_include_directories(torch_${PLATFORM} INTERFACE ${HEADERS})
target_compile_definitions(torch_${PLATFORM} INTERFACE
  C10_CUDA_NO_CMAKE_CONFIGURE_FILE C10_HIP_NO_CMAKE_CONFIGURE_FILE)
if(PLATFORM STREQUAL hip)
  # Of the options that ROCm builds pass on, those that matter to us, harmful ones included.
  target_compile_options(torch_hip INTERFACE -DUSE_ROCM -Wno-duplicate-decl-specifier -std=c++17)
endif()

include(../../cmake/gpu_runtime.cmake)
include(../../cmake/warnings.cmake)
include_directories(../../src ../../kernels)
link_libraries(iganet_gpu_runtime iganet_warnings)

add_library(backend OBJECT ${IGANET_GPU_ONLY_SOURCES})
target_link_libraries(backend PRIVATE torch_${PLATFORM})

add_executable(compile-kernel compile_kernel.cpp ../../kernels/gpu/module.cpp)

if(PLATFORM STREQUAL cuda)
  find_path(CUTENSOR_INCLUDE_DIR cutensor.h  REQUIRED)
  add_library(baseline OBJECT ../../apps/bench/cutensor.cpp)
  target_link_libraries(baseline PRIVATE torch_cuda)
  target_include_directories(baseline PRIVATE ../../apps)
  target_include_directories(baseline SYSTEM PRIVATE ${CUTENSOR_INCLUDE_DIR})
  target_compile_definitions(baseline PRIVATE IGANET_WITH_CUTENSOR)
endif()
