#include "adapt/regions.h"

#include <float.h>
#include <math.h>

#include "adapt/branches.h"
#include "adapt/clusters.h"

enum {
    FEWEST_ELITES = 8,
    ENOUGH_HITS = 24,
    ELITE_PART = 10,   /* one in so many of a batch, while it has too few hits */
    TEMPERED_PART = 4, /* weights stay worth one in so many of their samples */
    MOST_SETBACKS = 6,
    MOST_FITS = 12,
    MOST_SPLITTING_FITS = 3,
    STRAY_PART = 200, /* one in so many of the scouts' hits may lie outside every region */
};

#define WIDENING 1.35

/* Squared distances between means, in sds. */
#define SMALL_STEP 0.5
#define SAME_PLACE 0.7

/* A hit belongs to a region if it lies this far along the region's mean. */
#define DEPTH_OF_REGION 0.85

/* A search that adds less than this share to the probability found nothing new. */
#define LEAST_DISCOVERY 0.003

/* From here on, the model's own density finds whatever matters. */
#define COMMON_MASS 0.01

static void region_clear(void *region) {
    bell_clear(&((FailureRegion *)region)->bell);
}

Branch *branch_new(const Problem *problem, uint32_t output, GArray *gates, uint32_t most_regions) {
    Branch *branch = g_new(Branch, 1);
    *branch = (Branch){
        .problem = problem,
        .output = output,
        .gates = g_array_ref(gates),
        .regions = g_array_new(false, false, sizeof(FailureRegion)),
        .most_regions = most_regions,
        .is_scouting = true,
        .scouted = g_array_new(false, false, problem->dimensions * sizeof(double)),
    };
    g_array_set_clear_func(branch->regions, region_clear);
    return branch;
}

void branch_free(Branch *branch) {
    g_array_unref(branch->gates);
    g_array_unref(branch->regions);
    g_array_unref(branch->scouted);
    g_free(branch->nearest_hit);
    g_free(branch);
}

static bool is_active(const FailureRegion *region) {
    return region->state == REGION_CLIMBING || region->state == REGION_REFINING;
}

static bool is_live(const FailureRegion *region) {
    return is_active(region) || region->state == REGION_SETTLED;
}

double branch_mass(const Branch *branch) {
    double mass = 0;
    for (guint i = 0; i < branch->regions->len; i++) {
        mass += region_has_hits(region_at(branch, i)) ? region_at(branch, i)->mass : 0;
    }
    return mass;
}

uint32_t branch_batches(const Branch *branch) {
    uint32_t batches = branch->is_scouting;
    for (guint i = 0; i < branch->regions->len; i++) {
        batches += is_active(region_at(branch, i));
    }
    return batches;
}

static Batches next_batch(const Problem *problem, Batches batches) {
    batches.points += (size_t)batches.size * problem->dimensions;
    if (batches.rows) {
        batches.rows += (size_t)batches.size * (problem->target_count + problem->leaf_count);
    }
    return batches;
}

static void draw_batch(const Bell *bell, Random *random, Batches batch) {
    for (size_t j = 0; j < batch.size; j++) {
        bell_draw(bell, random, batch.points + j * bell->dimensions);
    }
}

void branch_draw(const Branch *branch, Random *random, Batches batches) {
    if (branch->is_scouting) {
        Bell wide = bell_round(branch->problem->dimensions, branch->spread);
        draw_batch(&wide, random, batches);
        bell_clear(&wide);
    }
    for (guint i = 0; i < branch->regions->len; i++) {
        if (is_active(region_at(branch, i))) {
            draw_batch(&region_at(branch, i)->bell, random, batches);
            batches = next_batch(branch->problem, batches);
        }
    }
}

static void note_hit(Branch *branch, const double *at) {
    uint32_t dimensions = branch->problem->dimensions;
    const double *nearest = branch->nearest_hit;
    if (!nearest || dot(at, at, dimensions) < dot(nearest, nearest, dimensions)) {
        g_free(branch->nearest_hit);
        branch->nearest_hit = g_memdup2(at, dimensions * sizeof(double));
    }
}

/* The hits of a batch or, if it has fewer than `enough`, its nearest misses too. Samples that tie
   with the last of those are left out, so that a margin in whole steps still makes progress. */
static Cloud elites_of(Branch *branch, Batches batch, uint32_t enough, bool *are_hits) {
    const Problem *problem = branch->problem;
    g_autofree double *shortfalls =
        branch_shortfalls(problem, branch->output, branch->gates, batch.rows, batch.size);
    uint32_t hits = 0;
    for (size_t j = 0; j < batch.size; j++) {
        if (shortfalls[j] == 0) {
            note_hit(branch, batch.points + j * problem->dimensions);
            hits++;
        }
    }
    *are_hits = hits >= enough;
    double level =
        *are_hits ? DBL_MIN : value_at_rank(shortfalls, batch.size, batch.size / ELITE_PART);
    Cloud elites = {g_new(Point, batch.size), .dimensions = problem->dimensions};
    for (size_t j = 0; j < batch.size; j++) {
        if (shortfalls[j] == 0 || shortfalls[j] < level) {
            elites.points[elites.count++] =
                (Point){batch.points + j * problem->dimensions, .weight = 1};
        }
    }
    return elites;
}

static bool is_accounted_for(const Branch *branch, const double *hit) {
    uint32_t dimensions = branch->problem->dimensions;
    for (guint i = 0; i < branch->regions->len; i++) {
        const double *means = region_at(branch, i)->bell.means;
        if (region_at(branch, i)->state != REGION_LOST &&
            dot(hit, means, dimensions) >= DEPTH_OF_REGION * dot(means, means, dimensions)) {
            return true;
        }
    }
    return false;
}

uint32_t branch_room(const Branch *branch) {
    uint32_t live = 0;
    for (guint i = 0; i < branch->regions->len; i++) {
        live += is_live(region_at(branch, i));
    }
    return branch->most_regions - MIN(live, branch->most_regions);
}

static void start_region(Branch *branch, Bell bell) {
    FailureRegion region = {.bell = bell};
    g_array_append_val(branch->regions, region);
}

static void learn_from_scouts(Branch *branch, Batches batch) {
    bool are_hits = false;
    Cloud elites = elites_of(branch, batch, FEWEST_ELITES, &are_hits);
    g_autofree Point *points = elites.points;
    Cloud strays = {points, .dimensions = elites.dimensions};
    g_array_set_size(branch->scouted, 0);
    for (size_t j = 0; j < elites.count; j++) {
        g_array_append_vals(branch->scouted, points[j].at, are_hits);
        if (!is_accounted_for(branch, points[j].at)) {
            points[strays.count++] = points[j];
        }
    }
    branch->is_scouting = false;
    branch->known_mass = branch_mass(branch);
    if (strays.count > 0) {
        g_autoptr(GArray) clusters = find_clusters(strays, branch->spread, branch_room(branch));
        for (guint k = 0; k < clusters->len; k++) {
            Cloud cluster = g_array_index(clusters, Cloud, k);
            start_region(branch, bell_fit_near_side(cluster, branch->spread));
        }
    } else if (branch->regions->len == 0) {
        start_region(branch, bell_round(elites.dimensions, branch->spread));
    }
    branch->searches++;
}

/* Against all the branch's bells, so that regions share out what they both reach. */
static void weigh_elites(const Branch *branch, Cloud elites) {
    for (size_t j = 0; j < elites.count; j++) {
        double ratio = DBL_MIN;
        for (guint i = 0; i < branch->regions->len; i++) {
            const FailureRegion *region = region_at(branch, i);
            ratio += is_live(region) ? bell_ratio(&region->bell, elites.points[j].at) : 0;
        }
        elites.points[j].log_weight = -plain_log(ratio);
    }
}

static double mass_of(Cloud cloud, uint32_t batch_size) {
    double sum = 0;
    for (size_t j = 0; j < cloud.count; j++) {
        sum += plain_exp(cloud.points[j].log_weight);
    }
    return sum / batch_size;
}

static double tempered_count(Cloud cloud) {
    return MAX((double)cloud.count / TEMPERED_PART, FEWEST_ELITES - 1);
}

/* In units of the wider bell's sds, with a change of sd counting as a step too. */
static double squared_step(const Bell *from, const Bell *to) {
    double sum = 0;
    for (uint32_t i = 0; i < from->dimensions; i++) {
        double sd = MAX(from->sds[i], to->sds[i]);
        double shift = (to->means[i] - from->means[i]) / sd;
        double stretch = (to->sds[i] - from->sds[i]) / sd;
        sum += shift * shift + stretch * stretch;
    }
    return sum;
}

static bool is_steady(const FailureRegion *old, const FailureRegion *new, Cloud fitted) {
    double noise = 2 * fitted.dimensions / cloud_effective_count(fitted);
    return squared_step(&old->bell, &new->bell) < SMALL_STEP + MIN(noise, 1);
}

static void note_setback(FailureRegion *region) {
    region->state = ++region->setbacks < MOST_SETBACKS ? REGION_CLIMBING : REGION_LOST;
}

/* Appends what becomes of a region, which may split into `most` of them. */
static void refit(Branch *branch, const FailureRegion *old, Batches batch, uint32_t most,
                  GArray *regions) {
    bool are_hits = false;
    Cloud elites = elites_of(branch, batch, MIN(ENOUGH_HITS, batch.size / ELITE_PART), &are_hits);
    g_autofree Point *points = elites.points;
    if (elites.count < FEWEST_ELITES) {
        FailureRegion region = *old;
        region.bell = bell_widened(&old->bell, WIDENING);
        note_setback(&region);
        g_array_append_val(regions, region);
        return;
    }
    weigh_elites(branch, elites);
    cloud_temper(elites, tempered_count(elites));
    double mass = mass_of(elites, batch.size);
    g_autoptr(GArray) clusters =
        find_clusters(elites, 1, old->fits < MOST_SPLITTING_FITS ? most : 1);
    for (guint k = 0; k < clusters->len; k++) {
        Cloud cluster = g_array_index(clusters, Cloud, k);
        double enough = are_hits ? ENOUGH_HITS + 2.0 * cluster.dimensions : INFINITY;
        bool falls_short = cloud_temper(cluster, MIN(tempered_count(cluster), enough));
        FailureRegion region = {
            .bell = bell_fit(cluster),
            .mass = mass_of(cluster, batch.size),
            .setbacks = old->setbacks,
            .fits = old->fits + are_hits,
        };
        if (are_hits) {
            bool is_done = !falls_short && is_steady(old, &region, cluster);
            region.state = is_done || region.fits >= MOST_FITS ? REGION_SETTLED : REGION_REFINING;
        } else if (old->mass > 0 && mass > old->mass / 2) {
            note_setback(&region);
        }
        g_array_append_val(regions, region);
    }
}

static void merge_twins(Branch *branch) {
    for (guint later = branch->regions->len; later-- > 1;) {
        FailureRegion *region = region_at(branch, later);
        for (guint i = 0; i < later && region_has_hits(region); i++) {
            FailureRegion *earlier = region_at(branch, i);
            if (region_has_hits(earlier) &&
                squared_step(&earlier->bell, &region->bell) < SAME_PLACE) {
                earlier->mass += region->mass;
                g_array_remove_index(branch->regions, later);
                break;
            }
        }
    }
}

void branch_learn(Branch *branch, Batches batches) {
    if (branch->is_scouting) {
        learn_from_scouts(branch, batches);
        return;
    }
    g_autoptr(GArray) successors = g_array_new(false, false, sizeof(FailureRegion));
    uint32_t room = branch_room(branch);
    for (guint i = 0; i < branch->regions->len; i++) {
        if (is_active(region_at(branch, i))) {
            guint before = successors->len;
            refit(branch, region_at(branch, i), batches, room + 1, successors);
            room -= successors->len - before - 1;
            batches = next_batch(branch->problem, batches);
        }
    }
    for (guint i = branch->regions->len; i-- > 0;) {
        if (is_active(region_at(branch, i))) {
            g_array_remove_index(branch->regions, i);
        }
    }
    g_array_append_vals(branch->regions, successors->data, successors->len);
    merge_twins(branch);
}

/* A bell that is still on its way in from the scouts' distance sees too little of its mass. */
void branch_prune(Branch *branch, double least_mass) {
    for (guint i = 0; i < branch->regions->len; i++) {
        FailureRegion *region = region_at(branch, i);
        bool is_measured = region->state == REGION_SETTLED || region->state == REGION_LOST ||
                           (region->state == REGION_CLIMBING && region->setbacks > 1);
        if (is_measured && region->mass > 0 && region->mass < least_mass) {
            region->state = REGION_NEGLIGIBLE;
        }
    }
}

void branch_consider_scouting(Branch *branch) {
    const double *hits = (const double *)branch->scouted->data;
    guint strays = 0;
    for (size_t j = 0; j < branch->scouted->len; j++) {
        strays += !is_accounted_for(branch, hits + j * branch->problem->dimensions);
    }
    bool found_more = branch_mass(branch) > branch->known_mass * (1 + LEAST_DISCOVERY);
    bool is_rare = branch_mass(branch) < COMMON_MASS;
    branch->is_scouting = is_rare && found_more && strays > 1 + branch->scouted->len / STRAY_PART;
}
