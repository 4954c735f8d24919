include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/eigenscape)
install(TARGETS eigenscape EXPORT eigenscape-targets)
if(EIGENSCAPE_CUDA)
  install(TARGETS eigenscape_cuda EXPORT eigenscape-targets)
endif()
install(DIRECTORY include/eigenscape DESTINATION include)
install(EXPORT eigenscape-targets NAMESPACE eigenscape:: DESTINATION ${package_dir})
configure_file(cmake/eigenscape-config.cmake.in eigenscape-config.cmake @ONLY)
write_basic_package_version_file(eigenscape-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES
  ${PROJECT_BINARY_DIR}/eigenscape-config.cmake
  ${PROJECT_BINARY_DIR}/eigenscape-config-version.cmake
  DESTINATION ${package_dir})
