# The stand-ins have the real libraries' names, in a folder of their own. A test that links them
# gets them from dlopen; so does a program whose LD_LIBRARY_PATH has that folder.
add_library(stand_in_cuda SHARED stand_in/driver.c stand_in/grid.c)
add_library(stand_in_nvrtc SHARED stand_in/nvrtc.c)
set_target_properties(stand_in_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
set_target_properties(stand_in_nvrtc PROPERTIES OUTPUT_NAME nvrtc SOVERSION 13)
foreach(target stand_in_cuda stand_in_nvrtc)
    set_target_properties(${target} PROPERTIES
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/stand-in-cuda)
    target_link_libraries(${target} PRIVATE PkgConfig::glib)
endforeach()
target_compile_definitions(stand_in_nvrtc PRIVATE
    HOST_COMPILER="${CMAKE_CXX_COMPILER}"
    HOST_HEADER="${CMAKE_CURRENT_SOURCE_DIR}/stand_in/host.hpp")

unit_test(device device_testing stand_in_cuda stand_in_nvrtc)
unit_test(nvrtc device_testing)
unit_test(api gpu)
find_path(CUDA_HEADERS nvrtc.h PATHS /usr/local/cuda/include)
if(CUDA_HEADERS)
    target_include_directories(gpu_api_test SYSTEM PRIVATE ${CUDA_HEADERS})
endif()
