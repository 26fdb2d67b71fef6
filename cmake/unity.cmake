# Compiles the files of each folder as one. A precompiled header does not spare g++ from
# instantiating LibTorch's templates again in every file, which is most of what a small one costs.
# The price is that files of one folder cannot give the same private name to different things.

# The SIMD back end stays apart, so that its loops are optimised as in an ordinary build, and so do
# the files that include a GPU's runtime.
set(kept_apart "/backend/(simd/|gpu/(gpu_backend|torch_runtime|nccl))")

foreach(target IN ITEMS iganet_core iganet_engine iganet_study iganet_exports iganet-bench)
  set_target_properties(${target} PROPERTIES
    UNITY_BUILD ON UNITY_BUILD_MODE GROUP UNITY_BUILD_RELOCATABLE ON)
  # g++ would take each included source for a header, where private types are a mistake.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  get_target_property(sources ${target} SOURCES)
  get_target_property(base ${target} SOURCE_DIR)
  list(FILTER sources EXCLUDE REGEX "${kept_apart}")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${base})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endforeach()

# Each file of tests has a namespace of its own, so any can go together. Two or three batches do not
# repay a precompiled header.
if(TARGET iganet-tests)
  set_target_properties(iganet-tests PROPERTIES
    UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 20 UNITY_BUILD_RELOCATABLE ON DISABLE_PRECOMPILE_HEADERS ON)
  target_compile_options(iganet-tests PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endif()
