#include "proto/indices.h"

#include <math.h>

static const struct {
    const char *values;
    const char *intervals;
} keys[INDEX_KINDS] = {
    [INDEX_FIRST_ORDER] = {"first_order", "first_order_intervals"},
    [INDEX_TOTAL] = {"total", "total_intervals"},
};

/* Every index lies from 0 to 1, so an estimate outside is only further from the truth. */
static json_t *share_json(double share) {
    return isfinite(share) ? json_real(CLAMP(share, 0, 1) + 0.0) : json_null();
}

void indices_add_fields(json_t *fields, Reading reading, uint32_t output, const Estimate *moments,
                        double confidence) {
    const Layout *layout = reading.layout;
    for (IndexKind kind = 0; kind < INDEX_KINDS; kind++) {
        json_t *values = json_object();
        json_t *intervals = json_object();
        for (uint32_t factor = 0; factor < layout->factor_count; factor++) {
            Estimate index = sensitivity_index(reading, output, moments, factor, kind);
            Interval interval = estimate_interval(&index, &layout->outputs[output], confidence);
            json_t *ends =
                isfinite(index.standard_error)
                    ? json_pack("[oo]", share_json(interval.low), share_json(interval.high))
                    : json_null();
            json_object_set_new(values, layout->factors[factor], share_json(index.mean));
            json_object_set_new(intervals, layout->factors[factor], ends);
        }
        json_object_set_new(fields, keys[kind].values, values);
        json_object_set_new(fields, keys[kind].intervals, intervals);
    }
}
