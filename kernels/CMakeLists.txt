add_library(iganet_kernels STATIC cpu/kernels.cpp)
target_include_directories(iganet_kernels PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(iganet_kernels PUBLIC iganet_core hwy::hwy PRIVATE iganet_warnings)
# Each instruction set costs build time. These add nothing for floating point to those below them.
target_compile_definitions(iganet_kernels PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL|HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_AVX10_2|HWY_NEON_BF16|HWY_SVE2)")

# GPU kernels are compiled when the program runs, so it carries their text.
file(GLOB kernel_files CONFIGURE_DEPENDS gpu/*.cuh gpu/gather.h)
embed_files(iganet_kernels gpu/sources.cpp ${kernel_files})

if(IGANET_GPU_PLATFORM)
  target_sources(iganet_kernels PRIVATE gpu/module.cpp)
  target_link_libraries(iganet_kernels PUBLIC iganet_gpu_runtime)
endif()
