/* `rare`: finds every region in which each event happens, and mixes their bells.

   The first round tries a ladder of spreads, to choose each branch's scouts. Then the branches work
   side by side (regions.h) until all are done, and a last round looks for the failure points. */
#include <math.h>

#include "adapt/branches.h"
#include "adapt/failure_point.h"
#include "adapt/mixture.h"

enum {
    RUNGS = 12,
    RUNG_POINTS = 64,
    RUNG_HITS = 6,
    FEWEST_BATCH_POINTS = 96,
    MOST_BRANCHES = 256,
    MOST_REGIONS = 256,
    LEAST_REGIONS = 4, /* that each branch may have */
    MOST_SEARCHES = 5,
    LAST_SEARCH_ROUND = 24,
    MOST_ROUNDS = 100,
};

#define RUNG_RATIO 1.16

/* Of an event's probability. */
#define NEGLIGIBLE_SHARE 1e-7
#define VISIBLE_SHARE 1e-3

/* A normal score. Draws stop a little further out. */
#define FURTHEST_MEAN 8.9

/* A last search that still adds this share to the probability leaves too much in doubt. */
#define LARGE_DISCOVERY 0.5

typedef struct {
    GPtrArray *branches;
    uint32_t scouts_size; /* of the batches of this round */
    uint32_t batch_size;
} Rare;

static void rare_free(void *state) {
    g_clear_pointer(&((Rare *)state)->branches, g_ptr_array_unref);
    g_free(state);
}

static double mass_of_event(const Adaptation *adaptation, const Branch *branch) {
    return event_mass(((const Rare *)adaptation->state)->branches, branch->output);
}

static double rung_spread(uint32_t rung) {
    return plain_exp(rung * plain_log(RUNG_RATIO));
}

static GPtrArray *make_branches(const Problem *problem) {
    uint32_t events = event_count(problem);
    uint32_t most = MIN(MOST_BRANCHES, most_round_points(problem) / FEWEST_BATCH_POINTS);
    GPtrArray *branches = g_ptr_array_new_with_free_func((GDestroyNotify)branch_free);
    for (uint32_t output = 0; output < problem->target_count; output++) {
        if (!problem->targets[output].event) {
            continue;
        }
        g_autoptr(GPtrArray) ways = branches_of(problem, output, most / events);
        uint32_t regions = MAX(MOST_REGIONS / events / ways->len, LEAST_REGIONS);
        for (guint i = 0; i < ways->len; i++) {
            g_ptr_array_add(branches, branch_new(problem, output, ways->pdata[i], regions));
        }
    }
    return branches;
}

static void begin(Adaptation *adaptation) {
    const Problem *problem = adaptation->problem;
    adaptation->state = g_new0(Rare, 1);
    begin_round(adaptation, RUNGS * RUNG_POINTS);
    for (uint32_t rung = 0; rung < RUNGS; rung++) {
        Bell bell = bell_round(problem->dimensions, rung_spread(rung));
        for (uint32_t j = 0; j < RUNG_POINTS; j++) {
            bell_draw(&bell, &adaptation->random, round_point(adaptation, rung * RUNG_POINTS + j));
        }
        bell_clear(&bell);
    }
}

/* Of a reliability near 1, it is the no that is rare. */
static void seek_rarer_side(Adaptation *adaptation, const double *results, uint32_t output) {
    Target *target = &adaptation->problem->targets[output];
    uint32_t yeses = 0;
    double yes = 0;
    for (uint32_t j = 0; j < RUNG_POINTS && target->reversible; j++) {
        double value = round_row(adaptation, results, j)[output];
        yeses += fabs(value) > 0;
        yes = fabs(value) > 0 ? value : yes;
    }
    if (yeses > RUNG_POINTS / 2) {
        target->gate = target->opposite;
        target->usual = adaptation->lessons[output].centre = yes;
    }
}

/* The narrowest at which about a tenth of the scouts hit, or else the widest that is mostly valid.
 */
static double choose_spread(const Branch *branch, const double *results) {
    g_autofree double *shortfalls = branch_shortfalls(branch->problem, branch->output,
                                                      branch->gates, results, RUNGS * RUNG_POINTS);
    uint32_t chosen = 0;
    for (uint32_t rung = 0, hits = 0; rung < RUNGS && hits < RUNG_HITS; rung++) {
        uint32_t valid = 0;
        hits = 0;
        for (uint32_t j = rung * RUNG_POINTS; j < (rung + 1) * RUNG_POINTS; j++) {
            hits += shortfalls[j] == 0;
            valid += isfinite(shortfalls[j]);
        }
        chosen = valid >= RUNG_POINTS / 4 ? rung : chosen;
    }
    return rung_spread(chosen);
}

/* Has each branch draw its part of the round or, once there are results, learn from it. */
static void share_round(Adaptation *adaptation, const double *results) {
    const Rare *rare = adaptation->state;
    size_t first = 0;
    for (guint b = 0; b < rare->branches->len; b++) {
        Branch *branch = rare->branches->pdata[b];
        Batches batches = {
            .points = round_point(adaptation, first),
            .rows = results ? round_row(adaptation, results, first) : nullptr,
            .size = branch->is_scouting ? rare->scouts_size : rare->batch_size,
        };
        first += (size_t)batches.size * branch_batches(branch);
        if (results) {
            branch_learn(branch, batches);
        } else {
            branch_draw(branch, &adaptation->random, batches);
        }
    }
}

/* A fit needs samples in proportion to the coordinates that it estimates. */
static void draw_next_round(Adaptation *adaptation) {
    Rare *rare = adaptation->state;
    uint32_t scouting = 0;
    uint32_t batches = 0;
    for (guint b = 0; b < rare->branches->len; b++) {
        const Branch *branch = rare->branches->pdata[b];
        *(branch->is_scouting ? &scouting : &batches) += branch_batches(branch);
    }
    uint32_t dimensions = adaptation->problem->dimensions;
    double scouts_size = 1024 + 128 * dimensions;
    double batch_size = 512 + 24 * dimensions;
    double wanted = scouting * scouts_size + batches * batch_size;
    double afforded = MIN(most_round_points(adaptation->problem) / MAX(wanted, 1), 1);
    rare->scouts_size = MAX((uint32_t)(afforded * scouts_size), 1);
    rare->batch_size = MAX((uint32_t)(afforded * batch_size), 1);
    begin_round(adaptation, scouting * rare->scouts_size + batches * rare->batch_size);
    share_round(adaptation, nullptr);
}

static bool review_branch(Adaptation *adaptation, Branch *branch, GError **error) {
    const char *name = adaptation->problem->targets[branch->output].name;
    branch_prune(branch, NEGLIGIBLE_SHARE * mass_of_event(adaptation, branch));
    if (branch_batches(branch) == 0) {
        branch_consider_scouting(branch);
    }
    bool is_late = adaptation->rounds_done >= LAST_SEARCH_ROUND;
    if (branch->is_scouting &&
        (is_late || branch->searches == MOST_SEARCHES || branch_room(branch) == 0)) {
        if (!is_late && branch_mass(branch) > branch->known_mass * (1 + LARGE_DISCOVERY)) {
            return error_set(error, ERROR_FAILED,
                             "%s happens in more separate regions than can be found", name);
        }
        branch->is_scouting = false;
        branch->known_mass = INFINITY; /* so that it stays at home */
    }
    return branch_batches(branch) == 0 || adaptation->rounds_done < MOST_ROUNDS ||
           error_set(error, ERROR_FAILED, "the search for %s did not settle in %d rounds", name,
                     MOST_ROUNDS);
}

static bool is_at_edge(const Bell *bell) {
    bool found = false;
    for (uint32_t i = 0; i < bell->dimensions; i++) {
        found |= fabs(bell->means[i]) > FURTHEST_MEAN;
    }
    return found;
}

static bool check_branch(Adaptation *adaptation, const Branch *branch, GError **error) {
    const Target *target = &adaptation->problem->targets[branch->output];
    double mass = mass_of_event(adaptation, branch);
    if (!(mass > 0)) {
        return error_set(error, ERROR_FAILED,
                         "no region was found in which %s %s; there may be none, or its margin may "
                         "give no hint of where to look",
                         target->name, target->usual == 0 ? "holds" : "does not hold");
    }
    for (guint i = 0; i < branch->regions->len; i++) {
        const FailureRegion *region = region_at(branch, i);
        adaptation->lessons[branch->output].has_unmet_branch |= region->state == REGION_LOST;
        if (region_has_hits(region) && region->mass > VISIBLE_SHARE * mass &&
            is_at_edge(&region->bell)) {
            return error_set(error, ERROR_FAILED,
                             "%s needs a draw further out than draws are right, which is down to "
                             "a probability of 1e-18",
                             target->name);
        }
    }
    return true;
}

static void learn_from_ladder(Adaptation *adaptation, const double *results) {
    Rare *rare = adaptation->state;
    for (uint32_t output = 0; output < adaptation->problem->target_count; output++) {
        seek_rarer_side(adaptation, results, output);
    }
    rare->branches = make_branches(adaptation->problem);
    for (guint b = 0; b < rare->branches->len; b++) {
        Branch *branch = rare->branches->pdata[b];
        branch->spread = choose_spread(branch, results);
    }
    draw_next_round(adaptation);
}

static bool learn(Adaptation *adaptation, const double *results, GError **error) {
    const Rare *rare = adaptation->state;
    if (adaptation->round.shows_inputs) {
        failure_points_learn(adaptation, results);
        return true;
    }
    if (!rare->branches) {
        learn_from_ladder(adaptation, results);
        return true;
    }
    share_round(adaptation, results);
    for (guint b = 0; b < rare->branches->len; b++) {
        if (!review_branch(adaptation, rare->branches->pdata[b], error)) {
            return false;
        }
    }
    draw_next_round(adaptation);
    if (adaptation->round.count > 0) {
        return true;
    }
    for (guint b = 0; b < rare->branches->len; b++) {
        if (!check_branch(adaptation, rare->branches->pdata[b], error)) {
            return false;
        }
    }
    mix_regions(&adaptation->proposal, adaptation->problem, rare->branches);
    failure_points_begin(adaptation, rare->branches);
    return true;
}

const Strategy rare_strategy = {begin, learn, rare_free};
