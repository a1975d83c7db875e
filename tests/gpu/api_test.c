/* gpu/api.h against NVIDIA's own headers. */
#include "gpu/api.h"
#include "tests/unit.h"

#if __has_include(<nvrtc.h>)
#include <cuda.h>
#include <nvrtc.h>

#define CHECK(name, ...)                                                                           \
    if (!__builtin_types_compatible_p(typeof(&name), unsigned (*)(__VA_ARGS__))) {                 \
        fail_msg("%s is declared otherwise", #name);                                               \
    }

TEST(declarations_match_the_headers) {
    DRIVER_FUNCTIONS(CHECK)
    RTC_FUNCTIONS(CHECK)
    RTC_CUBIN_FUNCTIONS(CHECK)
    assert_int_equal(DRIVER_NOT_READY, CUDA_ERROR_NOT_READY);
    assert_int_equal(ATTRIBUTE_MULTIPROCESSORS, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    assert_int_equal(ATTRIBUTE_THREADS_A_MULTIPROCESSOR,
                     CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
    assert_int_equal(ATTRIBUTE_MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    assert_int_equal(ATTRIBUTE_MINOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    assert_int_equal(QUEUE_NON_BLOCKING, CU_STREAM_NON_BLOCKING);
    assert_int_equal(EVENT_WITHOUT_TIMING, CU_EVENT_DISABLE_TIMING);
}
#else
TEST(declarations_match_the_headers) {
    print_message("CUDA's headers are not installed\n");
    skip();
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(declarations_match_the_headers)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
