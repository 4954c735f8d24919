# Nested dissection needs METIS, from the system or from pip's cmeel-metis.
find_path(EIGENSCAPE_METIS_DIR metis.h PATH_SUFFIXES cmeel.prefix/include)
find_library(EIGENSCAPE_METIS_LIBRARY metis PATH_SUFFIXES cmeel.prefix/lib)
if(NOT EIGENSCAPE_METIS_DIR OR NOT EIGENSCAPE_METIS_LIBRARY)
  message(WARNING "METIS was not found: the factors of 3-D meshes will be larger and slower.")
  return()
endif()

target_compile_definitions(eigenscape PRIVATE EIGENSCAPE_METIS)
target_include_directories(eigenscape SYSTEM PRIVATE ${EIGENSCAPE_METIS_DIR})
target_link_libraries(eigenscape PRIVATE ${EIGENSCAPE_METIS_LIBRARY})

# From version 5.2 on, it needs GKlib beside it. pip's copy does not find that by itself, so it is
# loaded as a dependency of ours.
get_filename_component(metis_folder ${EIGENSCAPE_METIS_LIBRARY} DIRECTORY)
find_library(EIGENSCAPE_GKLIB GKlib PATHS ${metis_folder} NO_DEFAULT_PATH)
if(EIGENSCAPE_GKLIB AND CMAKE_SYSTEM_NAME STREQUAL Linux)
  target_link_libraries(eigenscape PRIVATE -Wl,--push-state,--no-as-needed ${EIGENSCAPE_GKLIB} -Wl,--pop-state)
elseif(EIGENSCAPE_GKLIB)
  target_link_libraries(eigenscape PRIVATE ${EIGENSCAPE_GKLIB})
endif()
