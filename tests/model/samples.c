#include "tests/model/samples.h"

#include "tests/unit.h"
#include "worker/device.h"

static void *or_fail(void *result, const Diagnostic *diagnostic) {
    if (!result) {
        fail_msg("%s", diagnostic_format(diagnostic));
    }
    return result;
}

Model *must_compile(ModelSpec spec) {
    Diagnostic diagnostic = {};
    return or_fail(model_compile(&spec, &diagnostic), &diagnostic);
}

Replay *must_replay(Model *model, uint64_t seed, uint64_t sample) {
    Diagnostic diagnostic = {};
    return or_fail(model_replay(model, seed, sample, &diagnostic), &diagnostic);
}

const ReplayValue *value_named(const Replay *replay, const char *name) {
    for (size_t i = replay->value_count; i-- > 0;) {
        if (strcmp(replay->values[i].name, name) == 0) {
            return &replay->values[i];
        }
    }
    fail_msg("the sample has no `%s`", name);
    abort();
}

static Layout plain_layout(const Model *model) {
    Layout layout = {.replicates = 1};
    layout.outputs = (Output *)model_outputs(model, &layout.output_count);
    return layout;
}

Program *main_program(Model *model) {
    Diagnostic diagnostic = {};
    Layout layout = plain_layout(model);
    return or_fail(model_program(model, STAGE_MAIN, &layout, &diagnostic), &diagnostic);
}

Estimate *estimates_of(ModelSpec spec, uint64_t samples) {
    g_autoptr(Model) model = must_compile(spec);
    g_autoptr(Program) program = main_program(model);
    g_autoptr(Tally) tally = tally_new(program->banks, program->bank_count);
    g_autoptr(Device) cpu = device_open("cpu", 0, nullptr);
    Kernel *kernel = cpu->type->load(cpu, program, nullptr);
    atomic_bool cancel = false;
    Work work = {.seed = 1, .sample_count = samples};
    assert_true(cpu->type->run(cpu, kernel, work, tally, &cancel, nullptr));
    cpu->type->unload(cpu, kernel);
    uint64_t failed = 0;
    if (tally_failed(tally, &failed)) {
        fail_msg("%s", diagnostic_format(&must_replay(model, 1, failed)->cause));
    }

    Layout layout = plain_layout(model);
    Estimate *estimates = g_new(Estimate, layout.output_count);
    for (size_t i = 0; i < layout.output_count; i++) {
        estimates[i] = estimate_output((Reading){&layout, tally}, &layout.outputs[i]);
    }
    return estimates;
}

unsigned count_in_sample_loop(const Program *program, Op op) {
    uint32_t loop = 0;
    while (program->code[loop].op != OP_LENGTH) {
        loop++;
    }
    while (program->code[loop].op != OP_LOOP) {
        loop++;
    }
    unsigned count = 0;
    for (uint32_t at = loop + 1; at < program->code[loop].partner; at++) {
        count += program->code[at].op == op;
    }
    return count;
}
