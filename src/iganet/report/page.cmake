# The programs carry the text of the report's page. Editing it recompiles one small file.
set(page_folder ${CMAKE_CURRENT_LIST_DIR}/page)
# The scripts share one scope, and only start() runs on loading, so their order is free.
file(GLOB page_script_files CONFIGURE_DEPENDS ${page_folder}/*.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
  ${page_script_files} ${page_folder}/page.html ${page_folder}/page.css)
file(READ ${page_folder}/page.html page_html)
file(READ ${page_folder}/page.css page_style)
set(page_scripts "")
foreach(file IN LISTS page_script_files)
  file(READ ${file} text)
  string(APPEND page_scripts "R\"page(${text})page\",\n")
endforeach()

set(page_source ${CMAKE_CURRENT_BINARY_DIR}/report_page.cpp)
configure_file(${CMAKE_CURRENT_LIST_DIR}/page.cpp.in ${page_source} @ONLY)
target_sources(iganet_engine PRIVATE ${page_source})
set_source_files_properties(${page_source} PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
