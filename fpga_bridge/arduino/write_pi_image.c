/* Prints the image that the firmware runs when it has no host, as the elements of a C array. */
#include <stdio.h>

#include "fpga_bridge/image.h"
#include "proto/self_test.h"

int main() {
    g_autoptr(Job) job = small_self_test_job();
    g_autoptr(Plan) plan = self_test_plan(job, nullptr);
    g_autoptr(Program) program = plan_decoded_program(plan, STAGE_MAIN);
    g_autoptr(GBytes) image =
        image_of_program(program, (Gauge){.worth = 4, .label = "pi"}, UINT16_MAX, nullptr);
    size_t size = 0;
    const uint8_t *bytes = g_bytes_get_data(image, &size);
    for (size_t i = 0; i < size; i++) {
        printf("%u,\n", bytes[i]);
    }
    return fflush(stdout);
}
