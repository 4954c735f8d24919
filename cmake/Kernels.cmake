# Compiles the one kernel source for each instruction set. The library picks among them at load.
function(eigenscape_add_kernels table name)
  add_library(eigenscape_${table} OBJECT src/backend/cpu/kernels/table.cpp)
  target_compile_features(eigenscape_${table} PRIVATE cxx_std_20)
  target_include_directories(eigenscape_${table} PRIVATE include src)
  target_compile_definitions(eigenscape_${table} PRIVATE
    EIGENSCAPE_TABLE=${table} EIGENSCAPE_TABLE_NAME="${name}")
  target_compile_options(eigenscape_${table} PRIVATE
    -ffp-contract=fast -fno-tree-vectorize -Wno-psabi ${ARGN})
  target_sources(eigenscape PRIVATE $<TARGET_OBJECTS:eigenscape_${table}>)
endfunction()

eigenscape_add_kernels(kernels_baseline baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  eigenscape_add_kernels(kernels_v3 x86-64-v3 -march=x86-64-v3)
  eigenscape_add_kernels(kernels_v4 x86-64-v4 -march=x86-64-v4)
  set_source_files_properties(src/backend/cpu/cpu.cpp PROPERTIES
    COMPILE_DEFINITIONS EIGENSCAPE_X86_KERNELS)
endif()
