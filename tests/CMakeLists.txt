find_package(GTest REQUIRED)
find_package(ZLIB REQUIRED)

add_executable(eigenscape_tests
  backend/backend_test.cpp
  backend/factor_test.cpp
  backend/small_product_test.cpp
  backend/space_test.cpp
  backend/stored_matrix_test.cpp
  certificate/evidence_test.cpp
  decompose/eigenpairs_test.cpp
  decompose/problems_test.cpp
  io/matrix_market_test.cpp
  landscape/landscape_test.cpp
  models/fit_test.cpp
  models/simulate_test.cpp
  operators/operator_test.cpp
  refine/refine_test.cpp
  solvers/krylov_test.cpp
  solvers/orthonormalise_test.cpp
  solvers/riemannian_test.cpp)
target_include_directories(eigenscape_tests PRIVATE . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(eigenscape_tests PRIVATE eigenscape GTest::gtest_main ZLIB::ZLIB)

include(GoogleTest)
gtest_discover_tests(eigenscape_tests DISCOVERY_MODE PRE_TEST)
