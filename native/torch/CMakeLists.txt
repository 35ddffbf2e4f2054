cmake_minimum_required(VERSION 3.18)
project(surgkit_torch LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
include(../include/surgkit/addon.cmake)

# LIBTORCH holds include/ and lib/: a PyTorch wheel's torch folder, or an unpacked libtorch.
find_library(TORCH_CPU torch_cpu PATHS "${LIBTORCH}/lib" NO_DEFAULT_PATH REQUIRED)
find_library(C10 c10 PATHS "${LIBTORCH}/lib" NO_DEFAULT_PATH REQUIRED)

surgkit_add_addon(surgkit_torch
  attention.cc autograd.cc addon.cc decoding.cc devices.cc dispatch.cc lending.cc linear.cc products.cc ranks.cc
  storage.cc)
# decoding.cc, linear.cc and attention.cc ask the processor before any of these runs.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  set_source_files_properties(gemm.cc products.cc PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma")
  target_sources(surgkit_torch PRIVATE flash.cc gemm.cc)
  set_source_files_properties(flash.cc PROPERTIES COMPILE_OPTIONS "-mavx512f;-mavx512bw;-mavx512vl;-mavx512bf16;-mfma")
endif()
# Most of the time goes on libtorch's headers, so each core reads them once.
set_target_properties(surgkit_torch PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 5)
set_source_files_properties(flash.cc gemm.cc products.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(surgkit_torch SYSTEM PRIVATE "${LIBTORCH}/include")
# libtorch_cuda is opened at run time, so building needs no CUDA toolkit.
target_compile_definitions(surgkit_torch PRIVATE "SURGKIT_LIBTORCH_CUDA=\"${LIBTORCH}/lib/libtorch_cuda.so\"")
target_link_libraries(surgkit_torch PRIVATE ${TORCH_CPU} ${C10} ${CMAKE_DL_LIBS})
