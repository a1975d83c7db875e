/* The dealer of ulam-mpi, on simulated devices. */
#include "tests/unit.h"
#include "worker/mpi/dealer.h"

enum { STREAM_LENGTH = 16, MOST_HANDS = 40 };

typedef struct {
    double rate; /* samples a second */
    uint32_t granule;
    double free_at;
} Hand;

typedef struct {
    Piece piece;
    double seconds;
    double ends;
} Out;

static int by_end(const void *left, const void *right, void *data [[maybe_unused]]) {
    return ((const Out *)left)->ends > ((const Out *)right)->ends ? 1 : -1;
}

/* A device takes as long over part of a granule as over a whole one, give or take a fifth. */
static Out *start(Hand *hand, Piece piece, double now, GRand *random) {
    double granule = (double)hand->granule * STREAM_LENGTH;
    double samples = ceil((double)piece.work.sample_count / granule) * granule;
    Out out = {piece, .seconds = samples / hand->rate * g_rand_double_range(random, 0.8, 1.2)};
    out.ends = hand->free_at = fmax(hand->free_at, now) + out.seconds;
    return g_memdup2(&out, sizeof out);
}

/* Checks that each sample goes out once, in whole streams. Gives the time of the run's end. */
static double run(Dealer *dealer, Hand *hands, Work work, double now, GRand *random) {
    GQueue outs = G_QUEUE_INIT;
    uint64_t next = work.first_sample;
    dealer_begin(dealer, work);
    for (;;) {
        for (Piece piece; dealer_deal(dealer, &piece);) {
            assert_true(piece.work.first_sample == next && next % STREAM_LENGTH == 0);
            assert_true(piece.work.sample_count > 0 && piece.work.seed == work.seed);
            next += piece.is_rehearsal ? 0 : piece.work.sample_count;
            g_queue_insert_sorted(&outs, start(&hands[piece.hand], piece, now, random), by_end,
                                  nullptr);
        }
        assert_int_equal(dealer_is_waiting(dealer), outs.length > 0);
        g_autofree Out *out = g_queue_pop_head(&outs);
        if (!out) {
            assert_int_equal(next, work.first_sample + work.sample_count);
            return now;
        }
        now = out->ends;
        dealer_take_back(dealer, &out->piece, out->seconds);
    }
}

static Dealer *dealer_for(const Hand *hands, size_t count) {
    uint32_t granules[MOST_HANDS];
    for (size_t i = 0; i < count; i++) {
        granules[i] = hands[i].granule;
    }
    return dealer_new(granules, count, STREAM_LENGTH);
}

TEST(unequal_devices_finish_together) {
    double least = 1;
    for (uint32_t seed = 0; seed < 200; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        Hand hands[MOST_HANDS];
        size_t count = (size_t)g_rand_int_range(random, 1, MOST_HANDS + 1);
        double rate = 0;
        for (size_t i = 0; i < count; i++) {
            hands[i] = (Hand){.rate = pow(10, g_rand_double_range(random, 5, 11))};
            hands[i].granule =
                (uint32_t)ceil(hands[i].rate * 1e-3 * g_rand_double(random) / STREAM_LENGTH);
            rate += hands[i].rate;
        }
        g_autoptr(Dealer) dealer = dealer_for(hands, count);
        Work work = {.seed = seed, .first_sample = UINT64_C(1) << 40};
        work.sample_count = (uint64_t)(rate / 4);
        double warm = run(dealer, hands, work, 0, random);
        double now = warm;
        for (int i = 0; i < 8; i++) {
            now = run(dealer, hands, work, now, random);
        }
        least = fmin(least, 2 / (now - warm));
    }
    print_message("at least %.1f%% efficient\n", 100 * least);
    assert_true(least > 0.92);
}

TEST(a_barred_hand_gets_nothing_more) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Hand hands[] = {{.rate = 1e9, .granule = 1000}, {.rate = 1e6, .granule = 1}};
    g_autoptr(Dealer) dealer = dealer_for(hands, 2);
    double now = run(dealer, hands, (Work){.sample_count = 1000001}, 0, random);
    assert_true(dealer_bar(dealer, 0));
    run(dealer, hands, (Work){.sample_count = 1000001}, now, random);
    assert_true(hands[0].free_at <= now && hands[1].free_at > now + 0.8);
    assert_false(dealer_bar(dealer, 1));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unequal_devices_finish_together),
        cmocka_unit_test(a_barred_hand_gets_nothing_more),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
