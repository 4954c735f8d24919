# The programs of scripts/release-checks. The library's own project would build three kernel tables,
# and need zlib and GoogleTest for the target.
cmake_minimum_required(VERSION 3.21)
project(eigenscape_release_checks LANGUAGES CXX)

set(CHECK "" CACHE STRING "fuzz, threads or aarch64")
get_filename_component(root ../.. ABSOLUTE)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
include_directories(${root}/include ${root}/src ${root}/tests)
include_directories(SYSTEM /usr/include/eigen3)

# glob(VARIABLE PATTERN...), from the repository's root. A file that has moved must not drop out
# of a check unnoticed.
function(glob variable)
  set(all "")
  foreach(pattern IN LISTS ARGN)
    file(GLOB_RECURSE found CONFIGURE_DEPENDS ${root}/${pattern})
    if(NOT found)
      message(FATAL_ERROR "No file matches ${pattern}.")
    endif()
    list(APPEND all ${found})
  endforeach()
  set(${variable} ${all} PARENT_SCOPE)
endfunction()

include(${root}/cmake/Units.cmake)

add_library(kernels OBJECT ${root}/src/backend/cpu/kernels/table.cpp)
target_compile_definitions(kernels PRIVATE
  EIGENSCAPE_TABLE=kernels_baseline EIGENSCAPE_TABLE_NAME="baseline")
target_compile_options(kernels PRIVATE -ffp-contract=fast -fno-tree-vectorize -Wno-psabi)

if(CHECK STREQUAL fuzz)
  glob(sources src/core/control_group.cpp src/core/forks.cpp src/core/host_memory.cpp
    src/core/threads.cpp src/backend/cpu/cpu.cpp
    src/backend/cpu/precise_matrix.cpp src/backend/cpu/single_sums.cpp
    src/backend/cpu/sliced_*.cpp src/backend/cpu/sparse_matrix.cpp
    src/io/matrix_market_parser.cpp tests/fuzz/*.cpp)
  add_executable(check ${sources})
  target_compile_options(check PRIVATE -O1 -fsanitize=fuzzer)
  target_link_libraries(check PRIVATE kernels -fsanitize=fuzzer)
  return()
endif()

set(CMAKE_UNITY_BUILD ON)
glob(sources src/*.cpp)
list(FILTER sources EXCLUDE REGEX "/src/(backend/cuda|backend/cpu/kernels|io|landscape)/")
glob(tests tests/core/*.cpp tests/comm/*.cpp tests/backend/*.cpp tests/factor/*.cpp
  tests/api/eigenpairs_test.cpp tests/models/analyses_test.cpp tests/refine/*.cpp
  tests/support/host_main.cpp)
if(CHECK STREQUAL threads)
  glob(more tests/api/problems_test.cpp tests/models/fit_test.cpp tests/operators/*.cpp
    tests/release/eager_threads.cpp)
  list(APPEND tests ${more})
  add_link_options(LINKER:--wrap=_ZNK10eigenscape6detail3Cpu9parts_forEl
    LINKER:--wrap=_ZN10eigenscape6detail10run_piecesEiiRKSt8functionIFviEE
    LINKER:--wrap=_ZN10eigenscape6detail13run_pieces_byEiiRKSt8functionIFviiEE)
  # The kernels stay at -O0. Optimised, their loads are too wide for Clang to instrument.
else()
  target_compile_options(kernels PRIVATE -O3)
endif()

add_library(library STATIC ${sources})
eigenscape_compile_by_folder(library)
# The linker wraps only calls between files, and Eigen is too slow to run unoptimised.
set_source_files_properties(${root}/src/backend/cpu/cpu.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(${root}/src/core/small.cpp PROPERTIES COMPILE_OPTIONS -O1)
set_source_files_properties(${root}/src/core/small.cpp PROPERTIES
  COMPILE_DEFINITIONS EIGEN_DONT_PARALLELIZE)

set(googletest /usr/src/googletest/googletest)
add_library(gtest OBJECT ${googletest}/src/gtest-all.cc)
target_include_directories(gtest SYSTEM PUBLIC ${googletest}/include PRIVATE ${googletest})

add_executable(check ${tests})
eigenscape_compile_by_folder(check)
target_link_libraries(check PRIVATE library kernels gtest)
