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

# glob(VARIABLE PATTERN...), from the repository's root.
function(glob variable)
  list(TRANSFORM ARGN PREPEND ${root}/)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${found} PARENT_SCOPE)
endfunction()

function(compile_in_units target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16
    UNITY_BUILD_CODE_AFTER_INCLUDE "#undef INSTANTIATE")
endfunction()

add_library(kernels OBJECT ${root}/src/backend/cpu/kernels/table.cpp)
target_compile_definitions(kernels PRIVATE
  EIGENSCAPE_TABLE=kernels_baseline EIGENSCAPE_TABLE_NAME="baseline")
target_compile_options(kernels PRIVATE -ffp-contract=fast -fno-tree-vectorize -Wno-psabi)

if(CHECK STREQUAL fuzz)
  glob(sources src/backend/cpu/cpu.cpp src/backend/cpu/single_sums.cpp
    src/backend/cpu/sparse_matrix.cpp src/backend/host_memory.cpp src/io/matrix_market_parser.cpp
    src/backend/control_group.cpp src/backend/cpu/forks.cpp src/backend/cpu/precise_matrix.cpp
    tests/fuzz/*.cpp)
  add_executable(check ${sources})
  target_compile_options(check PRIVATE -O1 -fsanitize=fuzzer)
  target_link_libraries(check PRIVATE kernels -fsanitize=fuzzer)
  return()
endif()

glob(sources src/*.cpp)
list(FILTER sources EXCLUDE REGEX "/src/(backend/cuda|backend/cpu/kernels|io|landscape)/|/figures.cpp$")
glob(tests tests/backend/*.cpp tests/decompose/eigenpairs_test.cpp tests/models/analyses_test.cpp
  tests/refine/*.cpp tests/support/host_main.cpp)
if(CHECK STREQUAL threads)
  glob(more tests/decompose/problems_test.cpp tests/models/fit_test.cpp tests/operators/*.cpp
    tests/release/eager_threads.cpp)
  list(APPEND tests ${more})
  add_link_options(LINKER:--wrap=_ZNK10eigenscape6detail3Cpu9parts_forEl
    LINKER:--wrap=_ZN10eigenscape6detail10run_piecesEiiRKSt8functionIFviEE)
  # The kernels stay at -O0. Optimised, their loads are too wide for Clang to instrument.
else()
  target_compile_options(kernels PRIVATE -O3)
endif()

add_library(library STATIC ${sources})
compile_in_units(library)
# The linker wraps only calls between files, and Eigen is too slow to run unoptimised.
set_source_files_properties(${root}/src/backend/cpu/cpu.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(${root}/src/backend/small.cpp PROPERTIES COMPILE_OPTIONS -O1)
set_source_files_properties(${root}/src/backend/small.cpp PROPERTIES
  COMPILE_DEFINITIONS EIGEN_DONT_PARALLELIZE)

set(googletest /usr/src/googletest/googletest)
add_library(gtest OBJECT ${googletest}/src/gtest-all.cc)
target_include_directories(gtest SYSTEM PUBLIC ${googletest}/include PRIVATE ${googletest})

add_executable(check ${tests})
compile_in_units(check)
target_link_libraries(check PRIVATE library kernels gtest)
