#include "tests/worker/compiled.h"

#include <glob.h>

#include "proto/plan.h"
#include "tests/model/random_model.h"
#include "tests/model/samples.h"
#include "tests/unit.h"

Program *random_model_program(uint32_t seed) {
    g_autofree char *body = random_model(seed, true);
    g_autofree char *source =
        g_strconcat("p ~ normal(0, 1); q ~ uniform(-2, 2); r ~ integer(1, 3)\n", body,
                    "\noutput seldom_invalid = sqrt(p + 2.5)\n", nullptr);
    g_autoptr(Model) model = must_compile((ModelSpec){
        .source = source,
        .arithmetic = seed % 4 == 1 ? ARITHMETIC_F64 : ARITHMETIC_MIXED,
        .skip_invalid = seed % 5 != 0,
    });
    return main_program(model);
}

static Program *program_of_job(const char *path) {
    g_autofree char *text = nullptr;
    size_t size = 0;
    assert_true(g_file_get_contents(path, &text, &size, nullptr));
    g_autoptr(Job) job = job_parse(text, size, nullptr);
    g_auto(Diagnostic) fault = {};
    g_autoptr(Plan) plan = job ? plan_compile_unpiloted(job, &fault) : nullptr;
    if (!plan) {
        fail_msg("%s is refused", path);
    }
    return plan_decoded_program(plan, STAGE_MAIN);
}

GPtrArray *programs_of_jobs(const char *folder) {
    g_autofree char *pattern = g_build_filename(SOURCE_ROOT, folder, "*.json", nullptr);
    glob_t paths;
    assert_int_equal(glob(pattern, 0, nullptr, &paths), 0);
    GPtrArray *programs = g_ptr_array_new_with_free_func((GDestroyNotify)program_free);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        g_ptr_array_add(programs, program_of_job(paths.gl_pathv[i]));
    }
    globfree(&paths);
    return programs;
}
