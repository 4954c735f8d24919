find_package(GTest REQUIRED)
include(GoogleTest)

# These run on whichever back end the program's main function chooses.
add_library(eigenscape_shared_tests OBJECT
  backend/backend_test.cpp
  backend/stored_matrix_test.cpp
  api/eigenpairs_test.cpp
  api/problems_test.cpp
  landscape/landscape_test.cpp
  models/analyses_test.cpp
  models/fit_test.cpp
  operators/operator_test.cpp
  solvers/krylov_test.cpp
  solvers/orthonormalise_test.cpp
  solvers/riemannian_test.cpp)
target_include_directories(eigenscape_shared_tests PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(eigenscape_shared_tests PUBLIC eigenscape GTest::gtest)

if(NOT EIGENSCAPE_PYTHON)
  find_package(ZLIB REQUIRED)
  add_executable(eigenscape_tests
    backend/cheaper_forms_test.cpp
    core/control_group_test.cpp
    backend/eigensolver_test.cpp
    factor/factor_test.cpp
    backend/small_product_test.cpp
    backend/space_test.cpp
    comm/team_test.cpp
    certificate/evidence_test.cpp
    io/matrix_market_test.cpp
    models/simulate_test.cpp
    operators/distributed_test.cpp
    refine/refine_test.cpp
    support/host_main.cpp)
  target_link_libraries(eigenscape_tests PRIVATE eigenscape_shared_tests ZLIB::ZLIB)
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
