# Compiles the sources of each folder as one unit. So a name in an anonymous namespace must not recur
# within a folder, and a change to a source rebuilds no other folder.
function(eigenscape_compile_by_folder target)
  set_target_properties(${target} PROPERTIES
    UNITY_BUILD_MODE GROUP UNITY_BUILD_CODE_AFTER_INCLUDE "#undef INSTANTIATE")
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    get_filename_component(folder ${source} DIRECTORY)
    get_filename_component(folder "${folder}" NAME)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP "${folder}")
  endforeach()
endfunction()
