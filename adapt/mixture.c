#include "adapt/mixture.h"

#include <math.h>
#include <string.h>

/* Of the samples. The model's own density bounds every weight. */
#define DEFENSIVE_SHARE 0.06

/* Of an event's. A bell around the origin that reaches as far as its regions gives one that was
   missed another chance to show. */
#define BROAD_SHARE 0.05

/* Of an event's: what goes by the root of each region's mass, in case that is too low. */
#define CAUTIOUS_SHARE 0.3

/* Of a branch's. Many regions are often pieces of one ridge or shell, so a bell that spans them all
   fills the gaps. */
#define SPANNING_SHARE_A_REGION 0.1
#define MOST_SPANNING_SHARE 0.5

/* A region that has hits, and its share of the event's samples. */
typedef struct {
    const Bell *bell;
    double share;
} Part;

double event_mass(const GPtrArray *branches, uint32_t output) {
    double sum = 0;
    for (guint b = 0; b < branches->len; b++) {
        const Branch *branch = branches->pdata[b];
        sum += branch->output == output ? branch_mass(branch) : 0;
    }
    return sum;
}

static double sum_of_roots(const GPtrArray *branches, uint32_t output) {
    double sum = 0;
    for (guint b = 0; b < branches->len; b++) {
        const Branch *branch = branches->pdata[b];
        for (guint i = 0; branch->output == output && i < branch->regions->len; i++) {
            sum += region_has_hits(region_at(branch, i)) ? sqrt(region_at(branch, i)->mass) : 0;
        }
    }
    return sum;
}

static void add_component(Proposal *proposal, double share, const double *means,
                          const double *sds) {
    size_t size = proposal->dimensions * sizeof(double);
    size_t row = proposal->component_count++;
    proposal->shares = g_renew(double, proposal->shares, row + 1);
    proposal->log_heights = g_renew(double, proposal->log_heights, row + 1);
    proposal->means = g_realloc_n(proposal->means, row + 1, size);
    proposal->sds = g_realloc_n(proposal->sds, row + 1, size);
    proposal->shares[row] = share;
    proposal->log_heights[row] = plain_log(share);
    for (uint32_t i = 0; i < proposal->dimensions; i++) {
        proposal->log_heights[row] -= plain_log(sds[i]);
    }
    memcpy(proposal->means + row * proposal->dimensions, means, size);
    memcpy(proposal->sds + row * proposal->dimensions, sds, size);
}

static void add_bell(Proposal *proposal, double share, const Bell *bell) {
    add_component(proposal, bell->has_twin ? (1 - TWIN_SHARE) * share : share, bell->means,
                  bell->sds);
    if (bell->has_twin) {
        add_component(proposal, TWIN_SHARE * share, bell->means, bell->broad_sds);
    }
}

static void add_round_bell(Proposal *proposal, double share, double sd) {
    Bell bell = bell_round(proposal->dimensions, sd);
    add_bell(proposal, share, &bell);
    bell_clear(&bell);
}

/* It has the parts' means and variances. */
static void add_spanning_bell(Proposal *proposal, double factor, const GArray *parts) {
    g_autofree Point *points = g_new(Point, parts->len);
    for (guint k = 0; k < parts->len; k++) {
        Part part = g_array_index(parts, Part, k);
        points[k] = (Point){part.bell->means, .weight = part.share};
    }
    Cloud middles = {points, parts->len, proposal->dimensions};
    g_autofree double *means = g_new(double, proposal->dimensions);
    g_autofree double *sds = g_new(double, proposal->dimensions);
    cloud_moments(middles, means, sds);
    double total = cloud_weight(middles);
    for (uint32_t i = 0; i < proposal->dimensions; i++) {
        for (guint k = 0; k < parts->len; k++) {
            Part part = g_array_index(parts, Part, k);
            sds[i] += part.share / total * part.bell->broad_sds[i] * part.bell->broad_sds[i];
        }
        sds[i] = sqrt(sds[i]);
    }
    add_component(proposal, factor * total, means, sds);
}

static GArray *parts_of(const Branch *branch, double mass, double roots) {
    GArray *parts = g_array_new(false, false, sizeof(Part));
    for (guint i = 0; i < branch->regions->len; i++) {
        const FailureRegion *region = region_at(branch, i);
        if (region_has_hits(region) && region->mass > 0) {
            Part part = {&region->bell, (1 - CAUTIOUS_SHARE) * (region->mass / mass) +
                                            CAUTIOUS_SHARE * (sqrt(region->mass) / roots)};
            g_array_append_val(parts, part);
        }
    }
    return parts;
}

static void add_event(Proposal *proposal, const GPtrArray *branches, uint32_t output,
                      double share) {
    double mass = event_mass(branches, output);
    double roots = sum_of_roots(branches, output);
    double narrow = share * (1 - BROAD_SHARE);
    double square = 0; /* of the regions' distance from the origin, on average */
    for (guint b = 0; b < branches->len; b++) {
        const Branch *branch = branches->pdata[b];
        if (branch->output != output) {
            continue;
        }
        g_autoptr(GArray) parts = parts_of(branch, mass, roots);
        double spanning = MIN(SPANNING_SHARE_A_REGION * (parts->len - 1.0), MOST_SPANNING_SHARE);
        for (guint k = 0; k < parts->len; k++) {
            Part part = g_array_index(parts, Part, k);
            add_bell(proposal, narrow * (1 - spanning) * part.share, part.bell);
            square += part.share * dot(part.bell->means, part.bell->means, proposal->dimensions);
        }
        if (spanning > 0) {
            add_spanning_bell(proposal, narrow * spanning, parts);
        }
    }
    add_round_bell(proposal, share * BROAD_SHARE, sqrt(1 + square / proposal->dimensions));
}

void mix_regions(Proposal *proposal, const Problem *problem, const GPtrArray *branches) {
    for (uint32_t output = 0; output < problem->target_count; output++) {
        if (problem->targets[output].event) {
            add_event(proposal, branches, output, (1 - DEFENSIVE_SHARE) / event_count(problem));
        }
    }
    add_round_bell(proposal, DEFENSIVE_SHARE, 1);
}
