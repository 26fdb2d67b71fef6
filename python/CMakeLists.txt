# Makes the package in python/iganet of the build folder.

if(NOT IGANET_PYTHON STREQUAL AUTO)
  set(insist REQUIRED)
endif()
# With the stable ABI, one module serves Python 3.12 and all later ones.
if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.26)
  set(stable_abi OPTIONAL_COMPONENTS Development.SABIModule)
endif()
find_package(Python 3.10 ${insist} COMPONENTS Interpreter Development.Module ${stable_abi})
if(Python_FOUND)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_package(nanobind 2.4 ${insist} CONFIG QUIET HINTS ${nanobind_folder})
endif()
if(NOT nanobind_FOUND)
  message(STATUS "No Python module, as Python or nanobind is missing")
  return()
endif()
set(Python_VERSION_MAJOR ${Python_VERSION_MAJOR} PARENT_SCOPE)
set(Python_VERSION_MINOR ${Python_VERSION_MINOR} PARENT_SCOPE)

set(package ${CMAKE_CURRENT_BINARY_DIR}/iganet)
nanobind_add_module(iganet_python STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN iganet native.cpp)
target_link_libraries(iganet_python PRIVATE iganet::iganet iganet_warnings)
set_target_properties(iganet_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
# nanobind's own sources are not ours to lint.
get_target_property(linked iganet_python LINK_LIBRARIES)
list(FILTER linked INCLUDE REGEX ^nanobind)
set_target_properties(${linked} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

file(GLOB files CONFIGURE_DEPENDS iganet/*.py iganet/*.pyi iganet/py.typed)
foreach(file IN LISTS files)
  cmake_path(GET file FILENAME name)
  configure_file(${file} ${package}/${name} COPYONLY)
endforeach()
file(CONFIGURE OUTPUT ${package}/libtorch_version CONTENT "${Torch_VERSION}\n")
