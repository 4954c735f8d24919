include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/eigenscape)
install(TARGETS eigenscape eigenscape_c EXPORT eigenscape-targets)
if(EIGENSCAPE_CUDA)
  install(TARGETS eigenscape_cuda EXPORT eigenscape-targets)
endif()
install(DIRECTORY include/eigenscape DESTINATION include)
install(FILES include/eigenscape.h include/eigenscape.f90 DESTINATION include)
# The file finds the prefix from its own place, so that the prefix may be chosen when installing.
file(RELATIVE_PATH prefix_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" prefix_from_pkgconfig ${prefix_from_pkgconfig})
configure_file(cmake/eigenscape.pc.in eigenscape.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/eigenscape.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(EXPORT eigenscape-targets NAMESPACE eigenscape:: DESTINATION ${package_dir})
configure_file(cmake/eigenscape-config.cmake.in eigenscape-config.cmake @ONLY)
write_basic_package_version_file(eigenscape-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES
  ${PROJECT_BINARY_DIR}/eigenscape-config.cmake
  ${PROJECT_BINARY_DIR}/eigenscape-config-version.cmake
  DESTINATION ${package_dir})
