add_library(iganet_kernels STATIC cpu/kernels.cpp)
target_include_directories(iganet_kernels PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(iganet_kernels PUBLIC iganet_core hwy::hwy PRIVATE iganet_warnings)
# Each instruction set costs build time. These add nothing for floating point to those below them.
target_compile_definitions(iganet_kernels PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL|HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_AVX10_2|HWY_NEON_BF16|HWY_SVE2)")

if(IGANET_GPU_PLATFORM STREQUAL cuda)
  target_sources(iganet_kernels PRIVATE gpu/contraction.cu gpu/module.cpp)
  target_link_libraries(iganet_kernels PUBLIC CUDA::cudart CUDA::nvrtc)
  set_target_properties(iganet_kernels PROPERTIES CUDA_STANDARD 20 CUDA_RUNTIME_LIBRARY Shared)
endif()
