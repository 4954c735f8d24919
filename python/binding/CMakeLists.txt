find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

file(GLOB_RECURSE binding_sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM binding_sources ${CMAKE_CURRENT_SOURCE_DIR}/cuda.cpp)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS ${binding_sources})
# Every file needs the same templates, so all form one unit.
set_target_properties(_core PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(_core PRIVATE eigenscape)
# nanobind's own source does not pass our warnings.
target_compile_options(nanobind-static PRIVATE -w)
# pip installs METIS beside the package.
if(APPLE)
  set(metis_path @loader_path/../cmeel.prefix/lib)
else()
  set(metis_path $ORIGIN/../cmeel.prefix/lib)
endif()
set_target_properties(_core PROPERTIES INSTALL_RPATH ${metis_path})
install(TARGETS _core LIBRARY DESTINATION eigenscape)

if(EIGENSCAPE_CUDA)
  nanobind_add_module(_cuda NB_SUPPRESS_WARNINGS cuda.cpp)
  target_link_libraries(_cuda PRIVATE eigenscape::cuda)
  set_target_properties(_cuda PROPERTIES INSTALL_RPATH ${metis_path} INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS _cuda LIBRARY DESTINATION eigenscape)
endif()
