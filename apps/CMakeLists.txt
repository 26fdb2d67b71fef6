# A precompiled header cannot serve both position-independent libraries and programs.
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)

add_library(iganet_program STATIC interruptions.cpp program.cpp)
target_link_libraries(iganet_program PUBLIC iganet_engine CLI11::CLI11 iganet_warnings)
target_precompile_headers(iganet_program PRIVATE program.h)

foreach(name IN ITEMS train infer solve export bench)
  add_executable(iganet-${name} ${name}.cpp)
  target_link_libraries(iganet-${name} PRIVATE iganet_program)
  target_precompile_headers(iganet-${name} REUSE_FROM iganet_program)
endforeach()
target_link_libraries(iganet-infer PRIVATE iganet_study)
target_link_libraries(iganet-export PRIVATE iganet_exports)
# A parent project may want so plain a name for itself.
if(PROJECT_IS_TOP_LEVEL OR IGANET_TESTS)
  add_custom_target(programs DEPENDS iganet-train iganet-infer iganet-solve iganet-export iganet-bench)
endif()

file(GLOB benchmarks CONFIGURE_DEPENDS bench/*.cpp)
target_sources(iganet-bench PRIVATE ${benchmarks})
target_include_directories(iganet-bench PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})

# One more baseline for the contractions, where it is installed.
if(IGANET_GPU_PLATFORM STREQUAL cuda)
  find_path(CUTENSOR_INCLUDE_DIR cutensor.h)
  find_library(CUTENSOR_LIBRARY NAMES cutensor libcutensor.so.2)
  if(CUTENSOR_INCLUDE_DIR AND CUTENSOR_LIBRARY)
    target_include_directories(iganet-bench SYSTEM PRIVATE ${CUTENSOR_INCLUDE_DIR})
    target_link_libraries(iganet-bench PRIVATE ${CUTENSOR_LIBRARY})
    set_source_files_properties(bench/cutensor.cpp PROPERTIES
      COMPILE_DEFINITIONS IGANET_WITH_CUTENSOR SKIP_PRECOMPILE_HEADERS ON)
  endif()
endif()
