cmake_minimum_required(VERSION 3.20)
project(surgkit_temp LANGUAGES CXX)
option(SURGKIT_CUDA "Also compile the CUDA kernels" OFF)

include(kernels.cmake)
surgkit_add_addon(surgkit_temp binding.cc)
surgkit_add_temp_kernels(surgkit_temp)

if(SURGKIT_CUDA)
  # Machine code for A100 and H100 (the former also runs on other 8.x cards), and PTX for later ones.
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES 80-real 90)
  endif()
  enable_language(CUDA)
  target_sources(surgkit_temp PRIVATE cuda/backend.cu)
  target_compile_definitions(surgkit_temp PRIVATE SURGKIT_CUDA)
  # Linked statically, so that the addon loads beside an engine with another CUDA runtime, or with no driver.
  set_target_properties(surgkit_temp PROPERTIES
    CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}" CUDA_STANDARD 17 CUDA_RUNTIME_LIBRARY Static)
endif()
