cmake_minimum_required(VERSION 3.20)
project(surgkit_video LANGUAGES CXX)
set(LIBAV_PREFIX "" CACHE PATH "The folder with libav's include and lib")
set(LIBAV_INCLUDE "" CACHE PATH "The folder with libavformat/avformat.h")
set(SURGKIT_SANITIZERS "" CACHE STRING "Such as address,undefined")

include(../include/surgkit/addon.cmake)
surgkit_add_addon(surgkit_video
  binding.cc complaints.cc decoder.cc demuxer.cc disposable.cc input.cc pass.cc renderer.cc resample.cc scaler.cc
  session.cc tone_map.cc unpacker.cc worker.cc)
# Nearly all of the compiler's time goes on headers, and a first reading may be waiting for it.
set_target_properties(surgkit_video PROPERTIES CXX_STANDARD 17 CXX_STANDARD_REQUIRED ON UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(binding.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O1)
target_include_directories(surgkit_video SYSTEM PRIVATE "${LIBAV_INCLUDE}")
target_compile_definitions(surgkit_video PRIVATE NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS)

find_package(Threads REQUIRED)
target_link_libraries(surgkit_video PRIVATE Threads::Threads)
foreach(name avformat avcodec swscale avutil)
  find_library(LIBAV_${name} ${name} HINTS "${LIBAV_PREFIX}" PATH_SUFFIXES lib lib64 REQUIRED)
  target_link_libraries(surgkit_video PRIVATE "${LIBAV_${name}}")
endforeach()
if(NOT APPLE)
  # Node unloads an addon when the worker that loaded it ends, and the libraries under libav do not survive that.
  target_link_options(surgkit_video PRIVATE LINKER:-z,nodelete)
endif()

if(SURGKIT_SANITIZERS)
  target_compile_options(surgkit_video PRIVATE -g -fsanitize=${SURGKIT_SANITIZERS} -fno-sanitize-recover=all)
  target_link_options(surgkit_video PRIVATE -fsanitize=${SURGKIT_SANITIZERS})
endif()
