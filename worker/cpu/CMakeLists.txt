if(NOT ULAM_LLVM)
    message(NOTICE "Building without LLVM: the CPU will run the interpreter, which is far slower")
    target_sources(devices PRIVATE without_llvm.c)
    return()
endif()

find_program(LLVM_CONFIG llvm-config-19 REQUIRED)
function(ask_llvm variable)
    execute_process(COMMAND ${LLVM_CONFIG} ${ARGN}
        OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    separate_arguments(answer UNIX_COMMAND "${answer}")
    set(${variable} ${answer} PARENT_SCOPE)
endfunction()
ask_llvm(llvm_headers --includedir)
ask_llvm(llvm_shared --link-shared --libfiles)
ask_llvm(llvm_static --link-static --libfiles orcjit scalaropts nativecodegen webassemblycodegen)

target_sources(devices PRIVATE
    batches.c
    cpu.c
    emit.c
    emit_arithmetic.c
    emit_fma.c
    emit_idioms.c
    emit_masks.c
    emit_memory.c
    emit_tally.c
    emit_values.c
    isa.c
    jit.c
    lockstep/lockstep.c
    lockstep/seating.c
    mapping.c
    refill.c
    schedule.c
    tidy.cpp)
target_include_directories(devices SYSTEM PUBLIC ${llvm_headers})
# These let its loops become vector instructions.
set(lockstep_options -fopenmp-simd -fno-trapping-math)
if(NOT ULAM_SANITIZE)
    list(APPEND lockstep_options -O3)
endif()
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    list(APPEND lockstep_options -mavx2 -mfma -mbmi2)
endif()
set_source_files_properties(lockstep/lockstep.c lockstep/seating.c TARGET_DIRECTORY devices
    PROPERTIES COMPILE_OPTIONS "${lockstep_options}")
# LLVM 19 includes a header that C++20 dropped.
set_source_files_properties(tidy.cpp TARGET_DIRECTORY devices PROPERTIES COMPILE_OPTIONS -Wno-cpp)

# The shared library links at once but is slow to load, so it serves the tests. A program that
# people start sets the property STATIC_LLVM.
set(is_static $<BOOL:$<TARGET_PROPERTY:STATIC_LLVM>>)
list(APPEND llvm_static z zstd stdc++)
target_link_libraries(devices INTERFACE "$<IF:${is_static},${llvm_static},${llvm_shared}>")
target_link_options(devices INTERFACE "$<${is_static}:-no-pie;LINKER:--gc-sections>")
