# Finds the libraries.

# LibTorch's CUDA builds pick their architectures from this list, and guess without it.
if(DEFINED ENV{TORCH_CUDA_ARCH_LIST} AND NOT DEFINED TORCH_CUDA_ARCH_LIST)
  set(TORCH_CUDA_ARCH_LIST "$ENV{TORCH_CUDA_ARCH_LIST}" CACHE STRING "CUDA architectures, such as 9.0")
endif()
find_package(Torch 2.10 REQUIRED)
include(${CMAKE_CURRENT_LIST_DIR}/gpu_runtime.cmake)

# HDF5's own package file asks for the libraries of the machine that built it.
set(HDF5_NO_FIND_PACKAGE_CONFIG_FILE ON)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(HighFive 3 REQUIRED)
find_package(CLI11 2.4 REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy 1.2 REQUIRED)
find_package(nlohmann_json 3.12 REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(pugixml REQUIRED)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)
include(${CMAKE_CURRENT_LIST_DIR}/iconv.cmake)

# Eigen 5 would refuse a request for 3.4, which it serves.
if(IGANET_EIGEN)
  find_package(Eigen3 NO_MODULE QUIET)
  if(Eigen3_FOUND AND Eigen3_VERSION VERSION_GREATER_EQUAL 3.4)
    set(IGANET_WITH_EIGEN ON)
  elseif(IGANET_EIGEN STREQUAL AUTO)
    message(STATUS "Eigen 3.4 or later was not found, so iganet-infer gets no --fit, --minimize or --maximize")
  else()
    message(FATAL_ERROR "Eigen 3.4 or later was not found; with -DIGANET_EIGEN=OFF there are no fits and designs")
  endif()
endif()

# cairo has no package file for CMake.
if(IGANET_CAIRO)
  find_path(CAIRO_INCLUDE_DIR cairo.h PATH_SUFFIXES cairo)
  find_library(CAIRO_LIBRARY cairo)
  if(NOT (CAIRO_INCLUDE_DIR AND CAIRO_LIBRARY) AND NOT IGANET_CAIRO STREQUAL AUTO)
    message(FATAL_ERROR "cairo was not found; with -DIGANET_CAIRO=OFF there are no PNG pictures")
  endif()
endif()

if(IGANET_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  if(IGANET_MPI STREQUAL AUTO)
    find_package(MPI 3 COMPONENTS CXX)
  else()
    find_package(MPI 3 REQUIRED COMPONENTS CXX)
  endif()
endif()
