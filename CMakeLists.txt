cmake_minimum_required(VERSION 3.20)
project(softgpu VERSION 0.1.0 LANGUAGES C)

set(SOFTGPU_CUDA "/usr/local/cuda" CACHE PATH "A CUDA 13 toolkit")
option(SOFTGPU_TESTS "Build the C tests" OFF)
option(SOFTGPU_WERROR "Treat warnings as errors" OFF)
option(SOFTGPU_SANITIZE "Build with ASan and UBSan" OFF)
option(SOFTGPU_FUZZ "Also build the fuzzers; needs clang and SOFTGPU_SANITIZE" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_FLAGS_RELEASE "-O2 -g1")
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/softgpu")
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH "$ORIGIN")

set(generated "${PROJECT_BINARY_DIR}/generated")
include_directories(src "${generated}")
add_compile_definitions(_GNU_SOURCE SOFTGPU_VERSION="${PROJECT_VERSION}")
# Results must be the card's, so the compiler may not contract floats.
add_compile_options(-Wall -Wextra -Wno-psabi -ffp-contract=off -fno-math-errno -fno-strict-aliasing
                    $<$<BOOL:${SOFTGPU_WERROR}>:-Werror>)
if(SOFTGPU_SANITIZE)
  add_compile_options(-O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
                      $<$<BOOL:${SOFTGPU_FUZZ}>:-fsanitize=fuzzer-no-link>)
  add_link_options(-fsanitize=address,undefined)
endif()

find_package(Threads REQUIRED)
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
find_path(CUDA_INCLUDE cuda_runtime_api.h PATHS "${SOFTGPU_CUDA}/include" NO_DEFAULT_PATH REQUIRED)
find_file(CUDA_RUNTIME libcudart.so.13 PATHS "${SOFTGPU_CUDA}" PATH_SUFFIXES lib64 lib NO_DEFAULT_PATH REQUIRED)
foreach(library zstd lz4 inih jansson)
  find_library(${library}_LIBRARY ${library} REQUIRED)
endforeach()

include(cmake/embed_gpus.cmake)
embed_gpus("${generated}/gpus.c")

set(api_lists driver_api runtime_api driver_errors runtime_errors attributes)
list(TRANSFORM api_lists REPLACE ".+" "${generated}/\\0.def")
add_custom_command(OUTPUT ${api_lists} DEPENDS tools/generate_api.py "${CUDA_RUNTIME}" VERBATIM
  COMMAND Python3::Interpreter "${PROJECT_SOURCE_DIR}/tools/generate_api.py" "${CUDA_INCLUDE}" "${CUDA_RUNTIME}" "${generated}")
add_custom_target(api_lists DEPENDS ${api_lists})

# SIMD code is compiled once for each instruction set, and chosen at run time (src/gpu/engine.c).
file(GLOB simd_sources CONFIGURE_DEPENDS src/numerics/*_simd.c src/gpu/units/*.c)
set(simd_levels portable)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  list(APPEND simd_levels avx2 avx512)
  set(portable_flags -mcx16)
  set(avx2_flags -march=x86-64-v3)
  set(avx512_flags -march=x86-64-v4)
endif()
foreach(level IN LISTS simd_levels)
  add_library(simd_${level} OBJECT ${simd_sources})
  target_compile_options(simd_${level} PRIVATE ${${level}_flags})
  list(APPEND simd_objects $<TARGET_OBJECTS:simd_${level}>)
endforeach()

file(GLOB core_sources CONFIGURE_DEPENDS src/base/*.c src/numerics/*.c src/ptx/*.c src/ir/*.c src/gpu/*.c
     src/profile/*.c src/report/*.c src/cuda/*.c)
list(REMOVE_ITEM core_sources ${simd_sources})
add_library(core STATIC ${core_sources} ${simd_objects} "${generated}/gpus.c")
target_link_libraries(core PUBLIC Threads::Threads m ${CMAKE_DL_LIBS}
                      ${zstd_LIBRARY} ${lz4_LIBRARY} ${inih_LIBRARY} ${jansson_LIBRARY})
target_link_options(core PUBLIC LINKER:--as-needed)

function(add_cuda_library name folder version)
  file(GLOB sources CONFIGURE_DEPENDS src/cuda/${folder}/*.c)
  set(exports "${PROJECT_SOURCE_DIR}/src/cuda/${folder}/lib${name}.map")
  add_library(${name} SHARED ${sources})
  add_dependencies(${name} api_lists)
  set_target_properties(${name} PROPERTIES SOVERSION ${version} LINK_DEPENDS "${exports}")
  target_include_directories(${name} SYSTEM PRIVATE "${CUDA_INCLUDE}")
  target_link_libraries(${name} PRIVATE core ${ARGN})
  # Our threads outlive any dlclose, and our calls to ourselves are not the program's to interpose.
  target_link_options(${name} PRIVATE "LINKER:--version-script=${exports}" LINKER:-Bsymbolic LINKER:-z,nodelete)
endfunction()
add_cuda_library(cuda driver 1)
add_cuda_library(cudart runtime 13 cuda)

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
add_executable(softgpu ${cli_sources})
target_link_libraries(softgpu PRIVATE core)
add_dependencies(softgpu cuda cudart)

install(TARGETS softgpu RUNTIME DESTINATION bin)
install(TARGETS cuda cudart LIBRARY DESTINATION lib/softgpu)

if(SOFTGPU_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
