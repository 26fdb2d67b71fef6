# A project that uses iganet: an installed one, or with -DIGANET_REPOSITORY=URL its sources.
cmake_minimum_required(VERSION 3.25)
project(example LANGUAGES CXX)

set(IGANET_REPOSITORY "" CACHE STRING "The git URL of iganet")
set(IGANET_TAG main CACHE STRING "Its branch, tag or commit")

if(IGANET_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(iganet GIT_REPOSITORY ${IGANET_REPOSITORY} GIT_TAG ${IGANET_TAG})
  FetchContent_MakeAvailable(iganet)
else()
  find_package(iganet 0.1 REQUIRED)
endif()

add_executable(example example.cpp)
target_link_libraries(example PRIVATE iganet::iganet)
