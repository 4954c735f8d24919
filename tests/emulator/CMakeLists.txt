# The CUDA back end, compiled for the host. It needs no CUDA toolkit.
set(root ${CMAKE_CURRENT_SOURCE_DIR}/../..)
file(GLOB emulator_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER emulator_sources EXCLUDE REGEX "_test.cpp$")
file(GLOB host_sources CONFIGURE_DEPENDS ${root}/src/backend/cuda/*.cpp)
file(GLOB kernel_sources CONFIGURE_DEPENDS ${root}/src/backend/cuda/*.cu)
set_source_files_properties(${kernel_sources} PROPERTIES LANGUAGE CXX)

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
include_directories(include .. ${root}/src)
link_libraries(eigenscape::eigenscape)

# glibc's checked _longjmp refuses to change stacks.
add_library(emulator OBJECT ${emulator_sources})
target_compile_options(emulator PRIVATE -O2 -U_FORTIFY_SOURCE)
add_library(emulated_host OBJECT ${host_sources})

# Each load and store calls a hook in accesses.cpp, and a misaligned one traps.
add_library(emulated_kernels OBJECT ${kernel_sources})
target_compile_options(emulated_kernels PRIVATE -O1 -finline-functions -fno-strict-aliasing
  -fsanitize=kernel-address,alignment -fsanitize-undefined-trap-on-error)
foreach(setting instrumentation-with-call-threshold=0 stack=0 globals=0)
  target_compile_options(emulated_kernels PRIVATE
    "$<IF:$<CXX_COMPILER_ID:GNU>,--param=asan-${setting},SHELL:-mllvm -asan-${setting}>")
endforeach()
set_target_properties(emulated_host emulated_kernels PROPERTIES
  UNITY_BUILD_CODE_AFTER_INCLUDE "#undef INSTANTIATE")
set(back_end emulator emulated_host emulated_kernels)

add_executable(emulated_tests emulator_test.cpp ../gpu/cuda_test.cpp ../gpu/main.cpp)
target_link_libraries(emulated_tests PRIVATE ${back_end} eigenscape_shared_tests)

# Every test, and the typed ones in double precision.
add_test(NAME emulated_doubles COMMAND emulated_tests --gtest_brief=1
  --gtest_filter=-*/0.*:*/2.*:*/3.*)
# The other types, in the layers that call the kernels.
add_test(NAME emulated_kernels COMMAND emulated_tests --gtest_brief=1
  --gtest_filter=Cuda*/*:Backend*/*:StoredMatrix*/*:Operator*/*:Chebyshev*/*-*/1.*:CudaTest/*.Solves*)

# With the options of the package's own modules, since it shares their types.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module
  OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)
nanobind_add_module(_cuda STABLE_ABI NB_SUPPRESS_WARNINGS ${root}/python/binding/cuda.cpp)
target_link_libraries(_cuda PRIVATE ${back_end})
