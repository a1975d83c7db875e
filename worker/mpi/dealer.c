#include "worker/mpi/dealer.h"

#include <math.h>

/* The shortest still hides the time that a message takes to be noticed. */
#define SHORTEST_PIECE_SECONDS 0.001
#define LONGEST_PIECE_SECONDS 0.1

/* Of a hand's fair share of what is left. The rest makes up for a change of speed. */
#define PIECE_SHARE (1.0 / 3)

enum { MOST_PIECES_HELD = 2 };

typedef struct {
    uint64_t granule; /* in samples */
    double pace;      /* seconds a granule; 0 until it is measured */
    unsigned pieces;
    uint64_t granules_held;
    bool rehearsed;
    bool barred;
} Hand;

struct Dealer {
    Hand *hands;
    size_t hand_count;
    size_t hands_barred;
    size_t pieces_out;
    Work left;
};

/* What the hands of known speed could do with the work that is left. */
typedef struct {
    double seconds_together;
    double seconds_alone; /* of the hand that would finish it first */
} Outlook;

Dealer *dealer_new(const uint32_t *granules, size_t hand_count, uint32_t stream_length) {
    Dealer *dealer = g_new0(Dealer, 1);
    dealer->hands = g_new(Hand, hand_count);
    dealer->hand_count = hand_count;
    for (size_t i = 0; i < hand_count; i++) {
        dealer->hands[i] = (Hand){.granule = (uint64_t)granules[i] * stream_length};
    }
    return dealer;
}

void dealer_free(Dealer *dealer) {
    g_free(dealer->hands);
    g_free(dealer);
}

void dealer_begin(Dealer *dealer, Work work) {
    dealer->left = work;
}

static uint64_t granules_in(const Hand *hand, uint64_t samples) {
    return (samples + hand->granule - 1) / hand->granule;
}

static double seconds_to_finish(const Hand *hand, uint64_t more_granules) {
    return (double)(hand->granules_held + more_granules) * hand->pace;
}

static Outlook look_ahead(const Dealer *dealer) {
    uint64_t left = dealer->left.sample_count;
    double rate = 0;
    double alone = INFINITY;
    for (size_t i = 0; i < dealer->hand_count; i++) {
        const Hand *hand = &dealer->hands[i];
        if (!hand->barred && hand->pace > 0) {
            rate += (double)hand->granule / hand->pace;
            alone = fmin(alone, seconds_to_finish(hand, granules_in(hand, left)));
        }
    }
    return (Outlook){.seconds_together = (double)left / rate, .seconds_alone = alone};
}

/* The one with the fewest pieces, of those that would not hold up the end. */
static Hand *choose_hand(Dealer *dealer, Outlook outlook) {
    Hand *chosen = nullptr;
    for (Hand *hand = dealer->hands; hand < dealer->hands + dealer->hand_count; hand++) {
        bool is_of_use = !hand->barred && seconds_to_finish(hand, 1) <= outlook.seconds_alone;
        if (is_of_use && hand->pieces < (chosen ? chosen->pieces : MOST_PIECES_HELD)) {
            chosen = hand;
        }
    }
    return chosen;
}

static uint64_t samples_for(const Hand *hand, Outlook outlook, uint64_t left) {
    double seconds = PIECE_SHARE * outlook.seconds_together;
    seconds = CLAMP(seconds, SHORTEST_PIECE_SECONDS, LONGEST_PIECE_SECONDS);
    uint64_t granules = hand->pace > 0 ? (uint64_t)ceil(seconds / hand->pace) : 1;
    return granules < granules_in(hand, left) ? granules * hand->granule : left;
}

bool dealer_deal(Dealer *dealer, Piece *piece) {
    if (dealer->left.sample_count == 0) {
        return false;
    }
    Outlook outlook = look_ahead(dealer);
    Hand *hand = choose_hand(dealer, outlook);
    if (!hand) {
        return false;
    }
    *piece = (Piece){.hand = (uint32_t)(hand - dealer->hands), .work = dealer->left};
    if (hand->rehearsed) {
        piece->work.sample_count = samples_for(hand, outlook, dealer->left.sample_count);
        dealer->left.first_sample += piece->work.sample_count;
        dealer->left.sample_count -= piece->work.sample_count;
    } else {
        /* A job's first runs are small. Without this, each would wait for a few more to compile. */
        piece->work.sample_count = 1;
        piece->work.may_stop_early = false;
        piece->is_rehearsal = hand->rehearsed = true;
    }
    uint64_t granules = granules_in(hand, piece->work.sample_count);
    piece->likely_seconds = (double)granules * hand->pace;
    hand->granules_held += granules;
    hand->pieces++;
    dealer->pieces_out++;
    return true;
}

void dealer_take_back(Dealer *dealer, const Piece *piece, double seconds) {
    Hand *hand = &dealer->hands[piece->hand];
    uint64_t granules = granules_in(hand, piece->work.sample_count);
    /* Part of a granule may take any time up to that of a whole one. */
    if (seconds > 0 && !piece->is_rehearsal && piece->work.sample_count >= hand->granule) {
        hand->pace = seconds / (double)granules;
    }
    hand->granules_held -= granules;
    hand->pieces--;
    dealer->pieces_out--;
}

bool dealer_is_waiting(const Dealer *dealer) {
    return dealer->pieces_out > 0;
}

void dealer_stop(Dealer *dealer) {
    dealer->left.sample_count = 0;
}

bool dealer_bar(Dealer *dealer, uint32_t hand) {
    dealer->hands_barred += !dealer->hands[hand].barred;
    dealer->hands[hand].barred = true;
    return dealer->hands_barred < dealer->hand_count;
}
