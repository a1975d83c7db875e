#include "proto/self_test.h"

/* It has what back ends get wrong: branches and loops that draw, computed indices, maths functions
   and invalid samples. */
static const char test_job[] = "{\"on_invalid\": \"skip\", \"model\": ["
                               "\"z ~ normal(0, 1)\","
                               "\"u[3] ~ uniform(0, 1)\","
                               "\"k ~ integer(1, 3)\","
                               "\"t = 0\","
                               "\"while t < 1 { w ~ exponential(rate=2); t = t + w }\","
                               "\"if z > 0 { y = sin(10 * z) } else { y = exp(z) }\","
                               "\"output hit = u[1]^2 + u[2]^2 < 1\","
                               "\"output value = y * t + u[k] + log(z + 2)\""
                               "]}";

static const char small_test_job[] = "{\"arithmetic\": \"fixed\", \"model\": ["
                                     "\"x ~ uniform(0, 1)\","
                                     "\"y ~ uniform(0, 1)\","
                                     "\"output hit = x^2 + y^2 <= 1\""
                                     "]}";

Job *small_self_test_job(void) {
    return job_parse(small_test_job, sizeof small_test_job - 1, nullptr);
}

Job *self_test_job(void) {
    return job_parse(test_job, sizeof test_job - 1, nullptr);
}

Plan *self_test_plan(const Job *job, GError **error) {
    g_auto(Diagnostic) fault = {};
    Plan *plan = plan_compile_unpiloted(job, &fault);
    if (!plan) {
        error_set(error, ERROR_FAILED, "the self-test does not compile: %s", fault.message);
    }
    return plan;
}
