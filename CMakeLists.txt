cmake_minimum_required(VERSION 3.25)
project(ulam VERSION 0.1.0 LANGUAGES C CXX) # C++ only to link LLVM

option(ULAM_LLVM "Build the JIT; without it the CPU runs the interpreter" ON)
option(ULAM_TESTS "Build the tests and benchmarks" OFF)
option(ULAM_WERROR "Treat warnings as errors" OFF)
set(ULAM_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2 -g1")
set(CMAKE_C_STANDARD 11)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${ULAM_WERROR})
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE ULAM_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2)
# A contracted multiply and add would round differently from one host to the next.
add_compile_options(-ffp-contract=off -fno-math-errno)
if(ULAM_SANITIZE)
    add_compile_options(-fsanitize=${ULAM_SANITIZE} -fno-sanitize-recover=all -O1 -g)
    add_link_options(-fsanitize=${ULAM_SANITIZE})
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(glib REQUIRED IMPORTED_TARGET glib-2.0)
pkg_check_modules(gsl REQUIRED IMPORTED_TARGET gsl)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)

add_subdirectory(base)
add_subdirectory(model)
add_subdirectory(tally)
add_subdirectory(proto)
add_subdirectory(cli)

if(ULAM_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
