cmake_minimum_required(VERSION 3.21)
project(eigenscape VERSION 0.1.0 LANGUAGES CXX)

option(EIGENSCAPE_TESTS "Build the C++ tests (needs GoogleTest)" OFF)
option(EIGENSCAPE_PYTHON "Build the Python module instead of installing the library" OFF)
option(EIGENSCAPE_CUDA "Build the GPU back end (needs the CUDA toolkit)" OFF)
option(EIGENSCAPE_WARNINGS "Turn compiler warnings on, as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# Most of a file's time goes to templates that its neighbours need too.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
endif()
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(EIGENSCAPE_WARNINGS)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Werror>")
endif()

# Eigen's own CMake package is not used, because pip's copy installs it under another prefix.
find_path(EIGENSCAPE_EIGEN_DIR Eigen/Eigenvalues REQUIRED
  PATH_SUFFIXES eigen3 include/eigen3 cmeel.prefix/include/eigen3)
find_package(OpenMP COMPONENTS CXX)

include(cmake/Units.cmake)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER sources EXCLUDE REGEX "/src/(backend/cuda/|backend/cpu/kernels/|io/files|c/)")
add_library(eigenscape ${sources})
eigenscape_compile_by_folder(eigenscape)
add_library(eigenscape::eigenscape ALIAS eigenscape)
target_compile_features(eigenscape PUBLIC cxx_std_20)
target_include_directories(eigenscape
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>
  PRIVATE src)
target_include_directories(eigenscape SYSTEM PRIVATE ${EIGENSCAPE_EIGEN_DIR})
# Renaming Eigen stops the linker from merging ours with a program's own, built with other flags.
set_source_files_properties(src/core/small.cpp PROPERTIES
  COMPILE_DEFINITIONS "Eigen=es_eigen;EIGEN_DONT_PARALLELIZE")

# Square roots are vectorised only if they need not set errno.
target_compile_options(eigenscape PRIVATE -fno-math-errno)

if(OpenMP_CXX_FOUND)
  target_link_libraries(eigenscape PRIVATE OpenMP::OpenMP_CXX)
else()
  message(WARNING "OpenMP was not found: eigenscape will use one thread.")
endif()

include(cmake/Kernels.cmake)
include(cmake/Metis.cmake)
if(EIGENSCAPE_CUDA)
  include(cmake/Cuda.cmake)
endif()

if(EIGENSCAPE_PYTHON)
  add_subdirectory(python/binding)
else()
  # Python opens files itself, so only the C++ library needs zlib.
  find_package(ZLIB REQUIRED)
  target_sources(eigenscape PRIVATE src/io/files.cpp)
  target_link_libraries(eigenscape PRIVATE ZLIB::ZLIB)
  include(cmake/C.cmake)
  include(cmake/Install.cmake)
endif()

if(EIGENSCAPE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
