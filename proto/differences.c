#include "proto/differences.h"

#include <string.h>

#include "proto/derived.h"
#include "proto/figures.h"

enum { MOST_REPLICATES = 64, FEWEST_REPLICATES = 8, USUAL_CELLS = 1 << 13 };

uint32_t differences_replicates(size_t sums) {
    uint32_t replicates = MOST_REPLICATES;
    while (replicates > FEWEST_REPLICATES && replicates * sums > USUAL_CELLS) {
        replicates /= 2;
    }
    return replicates;
}

static GArray *tangents_at(Reading reading) {
    GArray *tangents = tangents_new();
    for (size_t i = 0; i < reading.layout->output_count; i++) {
        tangents_add_output(tangents, reading, &reading.layout->outputs[i]);
    }
    derived_add_tangents(tangents, reading);
    return tangents;
}

/* NULL if there is none of that name. It is at `place` unless an array's size is swept. */
static const Tangent *tangent_named(const GArray *tangents, const char *name, guint place) {
    for (guint i = 0; i < tangents->len; i++) {
        const Tangent *tangent = &g_array_index(tangents, Tangent, (place + i) % tangents->len);
        if (strcmp(tangent->output->name, name) == 0) {
            return tangent;
        }
    }
    return nullptr;
}

static json_t *differences_of(json_t *point, const char *name) {
    json_t *fields = json_object_get(json_object_get(point, "outputs"), name)
                         ?: json_object_get(json_object_get(point, "derived"), name);
    if (!json_object_get(fields, "differences")) {
        json_object_set_new(fields, "differences", json_object());
    }
    return json_object_get(fields, "differences");
}

/* `from` is the one param that has changed, as it was. */
static void add_step(json_t *point, const GArray *before, const GArray *after, const Param *from,
                     double confidence) {
    for (guint i = 0; i < after->len; i++) {
        const Tangent *later = &g_array_index(after, Tangent, i);
        const Tangent *earlier = tangent_named(before, later->output->name, i);
        if (!earlier) {
            continue;
        }
        Estimate difference = delta_between(earlier, later);
        json_t *fields = json_pack("{so}", "from", param_to_json(from));
        figures_add_estimate(fields, &difference, later->output, confidence);
        json_object_set_new(differences_of(point, later->output->name), from->name, fields);
    }
}

void differences_add(json_t *points, const Job *job, const Plan *plan, const Tally *tally) {
    g_autoptr(GPtrArray) tangents = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (size_t point = 0; point < json_array_size(points); point++) {
        g_ptr_array_add(tangents, tangents_at((Reading){plan_layout(plan, point), tally}));
        for (size_t param = 0; param < job->sweep.param_count; param++) {
            size_t earlier = 0;
            if (sweep_point_before(&job->sweep, param, point, &earlier)) {
                add_step(json_array_get(points, point), tangents->pdata[earlier],
                         tangents->pdata[point], sweep_value(&job->sweep, param, earlier),
                         job->confidence);
            }
        }
    }
}
