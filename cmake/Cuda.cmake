# The CUDA back end. It is a library of its own, so that nothing else depends on CUDA.
if(DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES $ENV{CUDAARCHS} CACHE STRING "CUDA architectures" FORCE)
elseif(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90 CACHE STRING "CUDA architectures")
endif()
include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  unset(CMAKE_CUDA_COMPILER CACHE)
  message(FATAL_ERROR "EIGENSCAPE_CUDA needs the CUDA toolkit. Put its nvcc on the PATH.")
endif()
enable_language(CUDA)
find_package(CUDAToolkit 13 REQUIRED)

file(GLOB cuda_sources CONFIGURE_DEPENDS src/backend/cuda/*.cpp src/backend/cuda/*.cu)
add_library(eigenscape_cuda ${cuda_sources})
add_library(eigenscape::cuda ALIAS eigenscape_cuda)
set_target_properties(eigenscape_cuda PROPERTIES
  EXPORT_NAME cuda CUDA_STANDARD 20 CUDA_RUNTIME_LIBRARY None UNITY_BUILD OFF)
target_compile_features(eigenscape_cuda PUBLIC cxx_std_20)
target_include_directories(eigenscape_cuda PRIVATE src)
# Before 3.25.2, CMake does not know that nvcc has C++20, and silently leaves the flag out.
target_compile_options(eigenscape_cuda PRIVATE
  "$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20;--extended-lambda;--expt-relaxed-constexpr>")
if(EIGENSCAPE_WARNINGS)
  target_compile_options(eigenscape_cuda PRIVATE
    "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings;-Xcompiler=-Wall,-Wextra,-Werror>")
endif()
target_link_libraries(eigenscape_cuda
  PUBLIC eigenscape CUDA::cudart_static
  PRIVATE CUDA::cublas CUDA::cusolver CUDA::cusparse)
