# The kernels as a program, for the targets that Node cannot load: another processor's, and emulated CUDA.
cmake_minimum_required(VERSION 3.20)
project(surgkit_temp_driver LANGUAGES CXX)
set(KERNELS "${CMAKE_CURRENT_LIST_DIR}/../../../../native/temp")
include("${KERNELS}/kernels.cmake")

add_executable(driver driver.cc)
surgkit_configure_target(driver)
surgkit_add_temp_kernels(driver)

if(CMAKE_CROSSCOMPILING)
  target_link_options(driver PRIVATE -static)
else()
  target_sources(driver PRIVATE emulator/cuda_backend.cc emulator/runtime.cc)
  target_include_directories(driver PRIVATE emulator)
  target_compile_definitions(driver PRIVATE SURGKIT_CUDA)
  # `#pragma unroll` is nvcc's.
  target_compile_options(driver PRIVATE -Wno-unknown-pragmas)

  # A stray or misaligned access is what would go wrong on a GPU, and would pass unnoticed here.
  set(SANITIZE -fsanitize=address,alignment -fno-sanitize-recover=all)
  include(CheckLinkerFlag)
  check_linker_flag(CXX "${SANITIZE}" HAS_SANITIZERS)
  if(HAS_SANITIZERS)
    target_compile_options(driver PRIVATE ${SANITIZE})
    target_link_options(driver PRIVATE ${SANITIZE})
  endif()
endif()
