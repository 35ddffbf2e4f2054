# The kernels and their CPU backend, without Node-API, so that tests can also build them into a program.
include("${CMAKE_CURRENT_LIST_DIR}/../include/surgkit/addon.cmake")
find_package(Threads REQUIRED)

function(surgkit_add_temp_kernels target)
  set(root "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  target_sources(${target} PRIVATE
    "${root}/kernels.cc" "${root}/session.cc"
    "${root}/cpu/backend.cc" "${root}/cpu/simd.cc" "${root}/cpu/portable.cc")
  target_include_directories(${target} PRIVATE "${root}")
  target_compile_features(${target} PRIVATE cxx_std_17)
  target_link_libraries(${target} PRIVATE Threads::Threads)

  # Only these files may use wider instructions: simd.cc asks the processor before any of them runs.
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
    target_sources(${target} PRIVATE "${root}/cpu/avx2.cc" "${root}/cpu/avx512.cc")
    set_source_files_properties("${root}/cpu/avx2.cc" PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma")
    set_source_files_properties("${root}/cpu/avx512.cc" PROPERTIES COMPILE_OPTIONS "-mavx512f")
  elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
    target_sources(${target} PRIVATE "${root}/cpu/neon.cc")
  endif()
endfunction()
