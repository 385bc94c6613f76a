cmake_minimum_required(VERSION 3.25)
project(lakelift VERSION 0.1.0 LANGUAGES CXX)

option(LAKELIFT_DEVELOP "Build the tests and benchmarks too" ${PROJECT_IS_TOP_LEVEL})
option(LAKELIFT_PYTHON "Build the Python package too" OFF)

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Modules.cmake)

add_subdirectory(src)

if(LAKELIFT_PYTHON)
  add_subdirectory(python)
endif()
if(NOT SKBUILD)
  include(cmake/Install.cmake)
endif()

if(LAKELIFT_DEVELOP)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench EXCLUDE_FROM_ALL)
endif()
