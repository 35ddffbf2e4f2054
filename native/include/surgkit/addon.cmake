# What every Surgkit addon shares. cmake-js supplies CMAKE_JS_INC, the folders of the Node-API headers.
option(SURGKIT_WARNINGS_AS_ERRORS "Fail on any compiler warning" OFF)
set(SURGKIT_INCLUDE_DIR "${CMAKE_CURRENT_LIST_DIR}/..")

function(surgkit_configure_target target)
  target_include_directories(${target} PRIVATE "${SURGKIT_INCLUDE_DIR}")
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra>")
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden)
  if(SURGKIT_WARNINGS_AS_ERRORS)
    target_compile_options(${target} PRIVATE
      "$<$<COMPILE_LANGUAGE:CXX>:-Werror>"
      "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings;-Xcompiler=-Wall,-Wextra,-Werror>")
  endif()
endfunction()

# Builds `target`.node from the sources that follow.
function(surgkit_add_addon target)
  add_library(${target} MODULE ${ARGN})
  surgkit_configure_target(${target})
  set_target_properties(${target} PROPERTIES PREFIX "" SUFFIX ".node")
  target_include_directories(${target} SYSTEM PRIVATE ${CMAKE_JS_INC})
  target_compile_definitions(${target} PRIVATE NAPI_VERSION=8 NAPI_CPP_EXCEPTIONS NODE_ADDON_API_CPP_EXCEPTIONS_ALL)
  if(APPLE)
    target_link_options(${target} PRIVATE -undefined dynamic_lookup)
  endif()
endfunction()
