/* What falls to one rank of the cores and cards of its node. The launcher may have given ranks the
   same ones, different ones, or some of each. */
#pragma once

#include "base/error.h"

typedef struct {
    unsigned threads;   /* at least 1 */
    char **cards;       /* their names in this process; ends with NULL */
    bool sees_cards;    /* though all may have gone to other ranks */
    bool is_first;      /* on its node */
    unsigned cores_off; /* of the node's, those that the launcher's binding gives to no rank */
} Share;

/* Every rank calls it. */
Share share_of_node(void);
void share_clear(Share *share);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Share, share_clear)
