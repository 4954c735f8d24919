cmake_minimum_required(VERSION 3.21)
project(eigenscape_examples LANGUAGES CXX)

find_package(eigenscape REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)

add_executable(solve_file solve_file.cpp)
target_link_libraries(solve_file PRIVATE eigenscape::eigenscape)

add_executable(landscape landscape.cpp)
target_link_libraries(landscape PRIVATE eigenscape::eigenscape)

add_executable(recover recover.cpp)
target_link_libraries(recover PRIVATE eigenscape::eigenscape)

add_executable(optics_and_graphs optics_and_graphs.cpp)
target_link_libraries(optics_and_graphs PRIVATE eigenscape::eigenscape)

add_executable(building_blocks building_blocks.cpp)
target_link_libraries(building_blocks PRIVATE eigenscape::eigenscape)

add_executable(every_name every_name.cpp)
target_link_libraries(every_name PRIVATE eigenscape::eigenscape)
target_compile_options(every_name PRIVATE -O0)

add_executable(with_eigen with_eigen.cpp)
target_link_libraries(with_eigen PRIVATE eigenscape::eigenscape Eigen3::Eigen)
target_compile_options(with_eigen PRIVATE -march=native)

enable_testing()
add_test(NAME solve_file COMMAND solve_file ${PROJECT_SOURCE_DIR}/ring.mtx 3)
set_tests_properties(solve_file PROPERTIES PASS_REGULAR_EXPRESSION "1.41421356.*optimal")
add_test(NAME landscape COMMAND landscape)
set_tests_properties(landscape PROPERTIES PASS_REGULAR_EXPRESSION "missed.*minimum.*Davis-Kahan")
add_test(NAME recover COMMAND recover)
set_tests_properties(recover PROPERTIES PASS_REGULAR_EXPRESSION "2, -1: recovered.*is 48")
add_test(NAME optics_and_graphs COMMAND optics_and_graphs)
add_test(NAME building_blocks COMMAND building_blocks)
add_test(NAME every_name COMMAND every_name ${PROJECT_SOURCE_DIR}/ring.mtx)
add_test(NAME with_eigen COMMAND with_eigen)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_FOUND)
  add_executable(on_mpi on_mpi.cpp)
  target_link_libraries(on_mpi PRIVATE eigenscape::eigenscape MPI::MPI_CXX)
  add_test(NAME on_mpi COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3 $<TARGET_FILE:on_mpi>)
  set_tests_properties(on_mpi PROPERTIES
    PASS_REGULAR_EXPRESSION "1.99969539: 3 of 3.*rank 2: the CSR arrays are broken" TIMEOUT 120)
endif()

if(TARGET eigenscape::cuda)
  add_executable(on_gpu on_gpu.cpp)
  target_link_libraries(on_gpu PRIVATE eigenscape::cuda)
  add_test(NAME on_gpu COMMAND on_gpu)
  set_tests_properties(on_gpu PROPERTIES SKIP_REGULAR_EXPRESSION "no NVIDIA GPU")
endif()

add_subdirectory(manual)
