# The C interface: a shared library that holds the C++ one, and shows only the names of eigenscape.h.
file(GLOB c_sources CONFIGURE_DEPENDS src/c/*.cpp)
add_library(eigenscape_c SHARED ${c_sources})
add_library(eigenscape::c ALIAS eigenscape_c)
target_include_directories(eigenscape_c
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>
  PRIVATE src)
target_link_libraries(eigenscape_c PRIVATE eigenscape)
set_target_properties(eigenscape_c PROPERTIES
  EXPORT_NAME c VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  INSTALL_RPATH "$<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>;${metis_folder}"
  INSTALL_RPATH_USE_LINK_PATH ON)
if(APPLE)
  target_link_options(eigenscape_c PRIVATE "LINKER:-exported_symbol,_eigenscape_*")
else()
  file(CONFIGURE OUTPUT eigenscape_c.map CONTENT "{ global: eigenscape_*; local: *; };\n")
  target_link_options(eigenscape_c PRIVATE LINKER:--version-script=${PROJECT_BINARY_DIR}/eigenscape_c.map)
endif()
