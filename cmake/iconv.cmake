# Where a prefix holds GNU libiconv, its header shadows the C library's, and needs its own library.
# FindIconv alone would miss that, since its trial sees only the compiler's own folders.
find_library(gnu_iconv iconv NO_CACHE)
if(gnu_iconv)
  set(Iconv_IS_BUILT_IN OFF)
endif()
find_package(Iconv REQUIRED)
