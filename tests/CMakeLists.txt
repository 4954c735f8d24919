# The library's project adds this folder. As a project by itself, it tests an installed library.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  cmake_minimum_required(VERSION 3.21)
  project(eigenscape_tests LANGUAGES CXX)
  set(CMAKE_CXX_EXTENSIONS OFF)
  set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
  set(CMAKE_UNITY_BUILD ON)
  include(../cmake/Units.cmake)
  find_package(eigenscape REQUIRED)
  enable_testing()
endif()

find_package(GTest REQUIRED)
include(GoogleTest)

# These run on whichever back end the program's main function chooses, the GPU's too.
set(shared_tests
  api/eigenpairs_test.cpp
  api/problems_test.cpp
  backend/backend_test.cpp
  backend/stored_matrix_test.cpp
  landscape/landscape_test.cpp
  models/analyses_test.cpp
  models/fit_test.cpp
  operators/operator_test.cpp
  solvers/krylov_test.cpp
  solvers/orthonormalise_test.cpp
  solvers/riemannian_test.cpp)
# Every other test is for the host alone.
file(GLOB_RECURSE host_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
list(FILTER host_tests EXCLUDE REGEX "^(gpu|emulator)/")
list(REMOVE_ITEM host_tests ${shared_tests})

add_library(eigenscape_shared_tests OBJECT ${shared_tests})
eigenscape_compile_by_folder(eigenscape_shared_tests)
target_include_directories(eigenscape_shared_tests PUBLIC . ../src)
target_link_libraries(eigenscape_shared_tests PUBLIC eigenscape::eigenscape GTest::gtest)

if(NOT EIGENSCAPE_PYTHON)
  find_package(ZLIB REQUIRED)
  # The C interface is compiled in, since its shared library holds a second copy of ours.
  file(GLOB c_interface CONFIGURE_DEPENDS ../src/c/*.cpp)
  add_executable(eigenscape_tests ${host_tests} ${c_interface} support/host_main.cpp)
  eigenscape_compile_by_folder(eigenscape_tests)
  target_link_libraries(eigenscape_tests PRIVATE eigenscape_shared_tests ZLIB::ZLIB)
endif()

if(PROJECT_NAME STREQUAL eigenscape_tests)
  # Only the kernels' own tests visit each instruction set; the others take the one that is chosen.
  foreach(name baseline x86-64-v3 x86-64-v4)
    add_test(NAME ${name} COMMAND eigenscape_tests --gtest_brief=1)
    set_tests_properties(${name} PROPERTIES
      ENVIRONMENT EIGENSCAPE_INSTRUCTION_SET=${name} SKIP_RETURN_CODE 77)
  endforeach()
  if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    add_subdirectory(emulator EXCLUDE_FROM_ALL)
  endif()
elseif(NOT EIGENSCAPE_PYTHON)
  gtest_discover_tests(eigenscape_tests DISCOVERY_MODE PRE_TEST)
  add_test(NAME OnASealedBackend
    COMMAND eigenscape_tests --sealed "--gtest_filter=-*/0.*:*/1.*:*/3.*")
endif()

if(EIGENSCAPE_CUDA)
  add_executable(eigenscape_gpu_tests gpu/cuda_test.cpp gpu/main.cpp)
  set_target_properties(eigenscape_gpu_tests PROPERTIES UNITY_BUILD OFF)
  target_link_libraries(eigenscape_gpu_tests PRIVATE eigenscape_shared_tests eigenscape::cuda)
  add_test(NAME OnTheGpu COMMAND eigenscape_gpu_tests)
  set_tests_properties(OnTheGpu PROPERTIES SKIP_RETURN_CODE 77)
endif()
