find_package(Catch2 3 REQUIRED)
include(Catch)

file(GLOB sources CONFIGURE_DEPENDS */*_test.cpp fuzz/*.cpp support/*.cpp)
add_executable(iganet-tests ${sources})
target_link_libraries(iganet-tests PRIVATE iganet_engine iganet_warnings Catch2::Catch2WithMain ${CMAKE_DL_LIBS})
target_include_directories(iganet-tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(iganet-tests PRIVATE
  IGANET_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  IGANET_PROGRAM_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
  IGANET_HOST_COMPILER="${CMAKE_CXX_COMPILER}")
if(IGANET_MPI AND MPI_CXX_FOUND)
  target_compile_definitions(iganet-tests PRIVATE IGANET_MPIEXEC="${MPIEXEC_EXECUTABLE}")
endif()
# The tests spend their time in the library, so optimising them only slows the build.
target_compile_options(iganet-tests PRIVATE -O0)
target_precompile_headers(iganet-tests PRIVATE support/support.h)
add_dependencies(iganet-tests programs)
catch_discover_tests(iganet-tests DISCOVERY_MODE PRE_TEST)
include(python_tests.cmake)

# For scripts/compile-gpu, which also builds the rest of gpu/ as a project of its own.
add_executable(kernel-sources EXCLUDE_FROM_ALL gpu/kernel_sources.cpp)
target_link_libraries(kernel-sources PRIVATE iganet_engine iganet_warnings)

# For config/test_schema.py.
add_executable(read-configs config/read_configs.cpp)
target_link_libraries(read-configs PRIVATE iganet_engine iganet_warnings)
target_compile_options(read-configs PRIVATE -O0)

# A build with all libraries would otherwise neither compile nor lint these files.
add_library(stand-ins OBJECT
  ${PROJECT_SOURCE_DIR}/src/iganet/study/unavailable.cpp ${PROJECT_SOURCE_DIR}/src/iganet/linear/no_mumps.cpp
  ${PROJECT_SOURCE_DIR}/src/iganet/exports/no_onnx.cpp ${PROJECT_SOURCE_DIR}/src/iganet/exports/no_fmu.cpp)
target_link_libraries(stand-ins PRIVATE iganet_engine iganet_warnings)
