include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# What is installed finds the other libraries where the build did, with no environment to activate.
set(programs iganet-train iganet-infer iganet-solve iganet-export iganet-bench)
set_target_properties(iganet ${programs} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

# A wheel has the module with the library beside it, and the programs.
if(SKBUILD)
  # A wheel holds no links, so the library has only its plain name.
  set_property(TARGET iganet PROPERTY VERSION)
  set_property(TARGET iganet PROPERTY SOVERSION)
  set_target_properties(iganet_python PROPERTIES INSTALL_RPATH "$ORIGIN;${python_prefix}/lib")
  install(TARGETS iganet iganet_python LIBRARY DESTINATION iganet)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/python/iganet/ DESTINATION iganet PATTERN *.so EXCLUDE)
  install(TARGETS ${programs} RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})
  install(DIRECTORY configs DESTINATION ${SKBUILD_DATA_DIR}/share/iganet)
  install(FILES docs/iganet.schema.json DESTINATION ${SKBUILD_DATA_DIR}/share/iganet)
  return()
endif()

install(TARGETS iganet EXPORT iganet-targets FILE_SET HEADERS)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/iganet)
install(EXPORT iganet-targets NAMESPACE iganet:: DESTINATION ${package_folder})

# The libstdc++ that serves us is the one beside LibTorch, as in conda, or else the compiler's.
cmake_path(GET TORCH_LIBRARY PARENT_PATH runtime_folder)
if(NOT EXISTS ${runtime_folder}/libstdc++.so.6)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.so
    OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
  file(REAL_PATH "${runtime}" runtime)
  cmake_path(GET runtime PARENT_PATH runtime_folder)
endif()
configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/iganet-config.cmake.in
  package/iganet-config.cmake INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(package/iganet-config-version.cmake COMPATIBILITY SameMajorVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_folder})

if(PROJECT_IS_TOP_LEVEL)
  install(TARGETS ${programs})
  set(data_folder ${CMAKE_INSTALL_DATADIR}/iganet)
  install(DIRECTORY configs packaging/example DESTINATION ${data_folder})
  install(FILES docs/iganet.schema.json DESTINATION ${data_folder})
endif()

if(TARGET iganet_python)
  set(IGANET_PYTHON_DIR lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages
    CACHE STRING "Where the Python module is installed; relative to the prefix, or absolute")
  set(module_folder ${IGANET_PYTHON_DIR}/iganet)
  cmake_path(ABSOLUTE_PATH module_folder BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE from)
  file(RELATIVE_PATH to_library ${from} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(iganet_python PROPERTIES
    INSTALL_RPATH "$ORIGIN/${to_library};${runtime_folder}")
  install(TARGETS iganet_python LIBRARY DESTINATION ${module_folder})
  install(DIRECTORY ${PROJECT_BINARY_DIR}/python/iganet/ DESTINATION ${module_folder}
    PATTERN *.so EXCLUDE PATTERN __pycache__ EXCLUDE)
endif()
