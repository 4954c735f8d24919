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

add_library(eigenscape
  src/backend/control_group.cpp
  src/backend/cpu/covariance.cpp
  src/backend/cpu/cpu.cpp
  src/backend/cpu/cpu_backend.cpp
  src/backend/cpu/dense_matrix.cpp
  src/backend/cpu/eigensolver.cpp
  src/backend/cpu/forks.cpp
  src/backend/cpu/precise_matrix.cpp
  src/backend/cpu/rounded_copy.cpp
  src/backend/cpu/single_sums.cpp
  src/backend/cpu/small_lanczos.cpp
  src/backend/cpu/sparse_matrix.cpp
  src/backend/factor/elimination.cpp
  src/backend/factor/factors.cpp
  src/backend/factor/front.cpp
  src/backend/factor/ldl.cpp
  src/backend/factor/minimum_degree.cpp
  src/backend/factor/pivoted.cpp
  src/backend/factor/steps.cpp
  src/backend/halo.cpp
  src/backend/host_memory.cpp
  src/backend/jacobi.cpp
  src/backend/small.cpp
  src/backend/space.cpp
  src/backend/team.cpp
  src/certificate/bounds.cpp
  src/certificate/evidence.cpp
  src/certificate/judge.cpp
  src/certificate/probes.cpp
  src/certificate/tridiagonal.cpp
  src/decompose/allowance.cpp
  src/decompose/batch.cpp
  src/decompose/eigenpairs.cpp
  src/decompose/input.cpp
  src/decompose/inverter.cpp
  src/decompose/pencil.cpp
  src/decompose/remainder.cpp
  src/decompose/result.cpp
  src/decompose/route.cpp
  src/decompose/search.cpp
  src/decompose/solve.cpp
  src/decompose/stages.cpp
  src/decompose/svd.cpp
  src/decompose/track.cpp
  src/decompose/triplets.cpp
  src/geometry/brockett.cpp
  src/geometry/stiefel.cpp
  src/io/matrix_market_parser.cpp
  src/landscape/brockett.cpp
  src/landscape/classify.cpp
  src/landscape/compare.cpp
  src/landscape/critical_point.cpp
  src/landscape/input.cpp
  src/landscape/matching.cpp
  src/landscape/session.cpp
  src/models/communities/communities.cpp
  src/models/communities/count.cpp
  src/models/communities/embedding.cpp
  src/models/communities/graph.cpp
  src/models/communities/partition.cpp
  src/models/completion/completion.cpp
  src/models/completion/prediction.cpp
  src/models/completion/surrogate.cpp
  src/models/corner.cpp
  src/models/design.cpp
  src/models/error_bar.cpp
  src/models/figures.cpp
  src/models/intensities.cpp
  src/models/low_rank.cpp
  src/models/matrix_sensing.cpp
  src/models/pca/evidence.cpp
  src/models/pca/features.cpp
  src/models/pca/pca.cpp
  src/models/pipeline.cpp
  src/models/sample_size.cpp
  src/models/simulate.cpp
  src/operators/adjacency_map.cpp
  src/operators/distributed_map.cpp
  src/operators/linear_map.cpp
  src/operators/masked_transform.cpp
  src/operators/operator.cpp
  src/refine/als.cpp
  src/refine/clusters.cpp
  src/refine/confirm.cpp
  src/refine/lbfgs.cpp
  src/refine/observations.cpp
  src/refine/ridge_path.cpp
  src/refine/vamp.cpp
  src/solvers/direct.cpp
  src/solvers/golub_kahan.cpp
  src/solvers/krylov.cpp
  src/solvers/lanczos.cpp
  src/solvers/lanczos_plan.cpp
  src/solvers/lobpcg.cpp
  src/solvers/minres.cpp
  src/solvers/monitor.cpp
  src/solvers/orthonormalise.cpp
  src/solvers/riemannian.cpp
  src/solvers/ritz_pairs.cpp)
add_library(eigenscape::eigenscape ALIAS eigenscape)
target_compile_features(eigenscape PUBLIC cxx_std_20)
target_include_directories(eigenscape
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>
  PRIVATE src)
target_include_directories(eigenscape SYSTEM PRIVATE ${EIGENSCAPE_EIGEN_DIR})
# Renaming Eigen stops the linker from merging ours with a program's own, built with other flags.
set_source_files_properties(src/backend/small.cpp PROPERTIES
  COMPILE_DEFINITIONS "Eigen=es_eigen;EIGEN_DONT_PARALLELIZE")

# Square roots are vectorised only if they need not set errno.
target_compile_options(eigenscape PRIVATE -fno-math-errno)

set_target_properties(eigenscape PROPERTIES UNITY_BUILD_CODE_AFTER_INCLUDE "#undef INSTANTIATE")

if(OpenMP_CXX_FOUND)
  target_link_libraries(eigenscape PRIVATE OpenMP::OpenMP_CXX)
else()
  message(WARNING "OpenMP was not found: eigenscape will use one thread.")
endif()

include(cmake/Kernels.cmake)
if(EIGENSCAPE_CUDA)
  include(cmake/Cuda.cmake)
endif()

if(EIGENSCAPE_PYTHON)
  add_subdirectory(python/binding)
else()
  # Python opens files itself, so only the C++ library needs zlib.
  find_package(ZLIB REQUIRED)
  target_sources(eigenscape PRIVATE src/io/matrix_market_file.cpp)
  target_link_libraries(eigenscape PRIVATE ZLIB::ZLIB)
  include(cmake/Install.cmake)
endif()

if(EIGENSCAPE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
