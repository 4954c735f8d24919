find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NB_SUPPRESS_WARNINGS
  analyses.cpp batch.cpp fits.cpp landscape.cpp models.cpp module.cpp mpi.cpp operators.cpp
  solvers.cpp)
target_link_libraries(_core PRIVATE eigenscape)
# nanobind's own source does not pass our warnings.
target_compile_options(nanobind-static PRIVATE -w)
install(TARGETS _core LIBRARY DESTINATION eigenscape)

if(EIGENSCAPE_CUDA)
  nanobind_add_module(_cuda NB_SUPPRESS_WARNINGS cuda.cpp)
  target_link_libraries(_cuda PRIVATE eigenscape::cuda)
  set_target_properties(_cuda PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS _cuda LIBRARY DESTINATION eigenscape)
endif()
