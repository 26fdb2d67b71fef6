# scripts/test provides the interpreter; elsewhere, name one that has what tools.yml lists.
file(GLOB scripts CONFIGURE_DEPENDS */test_*.py)
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM name)
  string(REPLACE "test_" "python: " name ${name})
  add_test(NAME ${name} COMMAND sh -c
    [[test -n "$IGANET_TEST_PYTHON" || exit 77; exec "$IGANET_TEST_PYTHON" -B -m pytest -q -rs -p no:cacheprovider "$0"]]
    ${script})
  # The cost starts these long tests first, so that no core waits for one at the end.
  set_tests_properties(${name} PROPERTIES
    COST 100 SKIP_RETURN_CODE 77 ENVIRONMENT IGANET_BUILD_DIR=${PROJECT_BINARY_DIR})
endforeach()
