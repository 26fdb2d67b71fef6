# The shared library: iganet.h in front, and the static layers hidden behind it.

file(GLOB api_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/iganet/api/*.cpp)
add_library(iganet SHARED ${api_sources})
add_library(iganet::iganet ALIAS iganet)
target_sources(iganet PUBLIC FILE_SET HEADERS
  BASE_DIRS ${PROJECT_SOURCE_DIR}/include FILES ${PROJECT_SOURCE_DIR}/include/iganet/iganet.h)
target_compile_features(iganet INTERFACE cxx_std_17)
target_link_libraries(iganet PRIVATE iganet_engine iganet_warnings)
target_link_options(iganet PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map
  # api/log.cpp takes these two calls, to keep out of the host's log.
  LINKER:--wrap=_ZN6spdlog18default_logger_rawEv
  LINKER:--wrap=_ZN6spdlog10should_logENS_5level10level_enumE)
set_target_properties(iganet PROPERTIES
  DEFINE_SYMBOL IGANET_BUILDING_LIBRARY
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  LINK_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/exports.map
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  UNITY_BUILD ${IGANET_UNITY} UNITY_BUILD_BATCH_SIZE 0 UNITY_BUILD_RELOCATABLE ON)
if(IGANET_UNITY)
  target_compile_options(iganet PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endif()
target_precompile_headers(iganet REUSE_FROM iganet_engine)
