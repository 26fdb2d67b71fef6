cmake_minimum_required(VERSION 3.25)
# HDF5's find module needs C.
project(iganet VERSION 0.1.0 LANGUAGES C CXX)

option(IGANET_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(IGANET_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/dependencies.cmake)
include(cmake/warnings.cmake)

add_subdirectory(kernels)
add_subdirectory(src)
add_subdirectory(apps)
if(IGANET_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
