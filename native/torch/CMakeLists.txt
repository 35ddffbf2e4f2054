cmake_minimum_required(VERSION 3.18)
project(surgkit_torch LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
include(../include/surgkit/addon.cmake)

# LIBTORCH holds include/ and lib/: a PyTorch wheel's torch folder, or an unpacked libtorch.
find_library(TORCH_CPU torch_cpu PATHS "${LIBTORCH}/lib" NO_DEFAULT_PATH REQUIRED)
find_library(C10 c10 PATHS "${LIBTORCH}/lib" NO_DEFAULT_PATH REQUIRED)

surgkit_add_addon(surgkit_torch addon.cc autograd.cc devices.cc dispatch.cc lending.cc storage.cc)
target_include_directories(surgkit_torch SYSTEM PRIVATE "${LIBTORCH}/include")
# libtorch_cuda is opened at run time, so building needs no CUDA toolkit.
target_compile_definitions(surgkit_torch PRIVATE "SURGKIT_LIBTORCH_CUDA=\"${LIBTORCH}/lib/libtorch_cuda.so\"")
target_link_libraries(surgkit_torch PRIVATE ${TORCH_CPU} ${C10} ${CMAKE_DL_LIBS})
