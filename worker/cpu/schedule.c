/* A sample is mostly one long chain, such as a polynomial of a root of a polynomial, and is longer
   than the processor can look ahead. LLVM orders for few registers and leaves the chain to stall.
   Running all parts in step has no stalls, but spills.

   This is a list scheduler between the two. It plays a block on a rough model of a processor, and
   each time takes what can start soonest and has the longest way still to go. When the registers
   are full it falls back on a depth-first order, which frees them. */
#include "worker/cpu/schedule.h"

#include <glib.h>
#include <llvm-c/Target.h>
#include <stdlib.h>

enum {
    MOST_INPUTS = 5,
    LOOKAHEAD = 512,
    LIVE_REGISTERS = 24, /* also with 16 registers: a spill costs less than a stall */
    TICKS_A_CYCLE = 2,   /* half the truth, as the processor's own reordering hides the rest */
    TICKS_A_PRODUCT = 2, /* one instruction starts each tick, but only half of the pipes multiply */
    TELLING_HEIGHT = 12, /* a smaller difference is no reason to leave the depth-first order */
};

typedef struct Node Node;
struct Node {
    LLVMValueRef instruction;
    int cycles;
    bool multiplies;
    int registers;             /* that its value fills */
    Node *inputs[MOST_INPUTS]; /* from this block, each once, the earliest first */
    unsigned input_count;
    Node *after; /* the memory access before this one */
    int height;  /* cycles from its start to the end of the block */

    int users_left;
    bool is_ranked;
    int ready_at; /* INT_MAX until it is placed */
    Node *next;   /* depth first, among those not placed */
};

typedef struct {
    Node *nodes;
    unsigned count;
    Node *first;
    int now;
    int multiplier_free_at;
    int live_registers;
} Schedule;

static bool is_call_of(LLVMValueRef instruction, const char *prefix) {
    size_t length = 0;
    return LLVMIsACallInst(instruction) &&
           g_str_has_prefix(LLVMGetValueName2(LLVMGetCalledValue(instruction), &length), prefix);
}

static bool touches_memory(LLVMValueRef instruction) {
    bool is_pure_call = is_call_of(instruction, "llvm.") && !is_call_of(instruction, "llvm.masked");
    return LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction) ||
           (LLVMIsACallInst(instruction) && !is_pure_call);
}

static bool is_vector(LLVMValueRef instruction) {
    return LLVMGetTypeKind(LLVMTypeOf(instruction)) == LLVMVectorTypeKind;
}

static bool multiplies(LLVMValueRef instruction) {
    return is_call_of(instruction, "llvm.fma") || LLVMGetInstructionOpcode(instruction) == LLVMFMul;
}

static int cycles_of_vector(LLVMValueRef instruction) {
    if (is_call_of(instruction, "llvm.fma")) {
        return 4;
    }
    if (is_call_of(instruction, "llvm.sqrt") || is_call_of(instruction, "llvm.masked")) {
        return 18;
    }
    if (is_call_of(instruction, "llvm.x86")) {
        return 5;
    }
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMBitCast:
    case LLVMLoad:
        return 0;
    case LLVMFMul:
    case LLVMMul:
        return 3;
    case LLVMFCmp:
    case LLVMICmp:
    case LLVMSIToFP:
    case LLVMFPToSI:
        return 4;
    case LLVMSExt:
    case LLVMShuffleVector:
        return 5;
    case LLVMFPExt:
    case LLVMFPTrunc:
        return 8;
    case LLVMFDiv:
        return 13;
    default:
        return 2;
    }
}

/* A mask counts as none. */
static int registers_of_vector(LLVMValueRef instruction, unsigned vector_bytes) {
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
    LLVMTargetDataRef data = LLVMGetModuleDataLayout(LLVMGetGlobalParent(function));
    return (int)(LLVMSizeOfTypeInBits(data, LLVMTypeOf(instruction)) / 8 / vector_bytes);
}

static int by_position(const void *a, const void *b) {
    return (int)(*(Node *const *)a - *(Node *const *)b);
}

static void find_inputs(Node *node, GHashTable *nodes) {
    for (int i = 0; i < LLVMGetNumOperands(node->instruction); i++) {
        Node *input = g_hash_table_lookup(nodes, LLVMGetOperand(node->instruction, i));
        bool is_new = input != nullptr;
        for (unsigned j = 0; j < node->input_count; j++) {
            is_new &= node->inputs[j] != input;
        }
        if (is_new) {
            g_assert(node->input_count < MOST_INPUTS);
            node->inputs[node->input_count++] = input;
            input->users_left++;
        }
    }
    qsort(node->inputs, node->input_count, sizeof(Node *), by_position);
}

static void list_nodes(Schedule *s, LLVMBasicBlockRef block, unsigned vector_bytes) {
    GArray *nodes = g_array_new(false, false, sizeof(Node));
    for (LLVMValueRef i = LLVMGetFirstInstruction(block); i; i = LLVMGetNextInstruction(i)) {
        if (!LLVMIsAPHINode(i) && !LLVMIsATerminatorInst(i)) {
            Node node = {
                .instruction = i,
                .cycles = is_vector(i) ? cycles_of_vector(i) : 0,
                .registers = is_vector(i) ? registers_of_vector(i, vector_bytes) : 0,
                .multiplies = is_vector(i) && multiplies(i),
                .ready_at = INT_MAX,
            };
            g_array_append_val(nodes, node);
        }
    }
    s->count = nodes->len;
    s->nodes = (Node *)g_array_free(nodes, false);
}

static void connect_nodes(Schedule *s) {
    g_autoptr(GHashTable) nodes = g_hash_table_new(nullptr, nullptr);
    Node *last_access = nullptr;
    for (unsigned i = 0; i < s->count; i++) {
        Node *node = &s->nodes[i];
        find_inputs(node, nodes);
        if (touches_memory(node->instruction)) {
            node->after = last_access;
            last_access = node;
        }
        g_hash_table_insert(nodes, node->instruction, node);
    }
}

static void measure_heights(Schedule *s) {
    for (unsigned i = s->count; i-- > 0;) {
        Node *node = &s->nodes[i];
        node->height += node->cycles;
        for (unsigned j = 0; j < node->input_count; j++) {
            node->inputs[j]->height = MAX(node->inputs[j]->height, node->height);
        }
    }
}

static Node *unranked_input(const Node *node) {
    if (node->after && !node->after->is_ranked) {
        return node->after;
    }
    for (unsigned i = 0; i < node->input_count; i++) {
        if (!node->inputs[i]->is_ranked) {
            return node->inputs[i];
        }
    }
    return nullptr;
}

static void rank_depth_first(Schedule *s) {
    g_autofree Node **stack = g_new(Node *, s->count);
    Node **tail = &s->first;
    for (unsigned i = 0; i < s->count; i++) {
        unsigned depth = 0;
        if (s->nodes[i].users_left == 0 && !s->nodes[i].is_ranked) {
            stack[depth++] = &s->nodes[i];
        }
        while (depth > 0) {
            Node *input = unranked_input(stack[depth - 1]);
            if (input) {
                g_assert(depth < s->count);
                stack[depth++] = input;
            } else {
                *tail = stack[--depth];
                (*tail)->is_ranked = true;
                tail = &(*tail)->next;
            }
        }
    }
}

/* A value that only other blocks use is taken to go to memory. */
static int extra_registers(const Node *node) {
    int extra = node->users_left > 0 ? node->registers : 0;
    for (unsigned i = 0; i < node->input_count; i++) {
        extra -= node->inputs[i]->users_left == 1 ? node->inputs[i]->registers : 0;
    }
    return extra;
}

/* INT_MAX if it waits for something that is not placed. */
static int earliest_start(const Schedule *s, const Node *node) {
    int start = node->after && node->after->ready_at == INT_MAX ? INT_MAX : s->now;
    start = node->multiplies ? MAX(start, s->multiplier_free_at) : start;
    for (unsigned i = 0; i < node->input_count; i++) {
        start = MAX(start, node->inputs[i]->ready_at);
    }
    return start;
}

/* The first in the depth-first order can always go. A finished result goes at once. */
static Node **choose(Schedule *s) {
    int spare_registers = MAX(LIVE_REGISTERS - s->live_registers, 0);
    Node **best = &s->first;
    int best_start = earliest_start(s, s->first);
    Node **link = &s->first->next;
    for (int seen = 0; *link && seen < LOOKAHEAD; seen++, link = &(*link)->next) {
        const Node *node = *link;
        int start = earliest_start(s, node);
        if (start == s->now && node->users_left == 0) {
            return link;
        }
        bool is_better = start < best_start ||
                         (start == best_start && node->height > (*best)->height + TELLING_HEIGHT);
        if (is_better && extra_registers(node) <= spare_registers) {
            best = link;
            best_start = start;
        }
    }
    return best;
}

static void place(Schedule *s, Node *node) {
    int start = earliest_start(s, node);
    if (node->cycles > 0) {
        s->now = start + MAX(node->registers, 1);
    }
    if (node->multiplies) {
        s->multiplier_free_at = start + TICKS_A_PRODUCT * MAX(node->registers, 1);
    }
    node->ready_at = start + node->cycles * TICKS_A_CYCLE;
    s->live_registers += extra_registers(node);
    for (unsigned i = 0; i < node->input_count; i++) {
        node->inputs[i]->users_left--;
    }
}

static void schedule_block(LLVMBasicBlockRef block, LLVMBuilderRef builder, unsigned vector_bytes) {
    Schedule s = {};
    list_nodes(&s, block, vector_bytes);
    connect_nodes(&s);
    measure_heights(&s);
    rank_depth_first(&s);
    LLVMPositionBuilderBefore(builder, LLVMGetBasicBlockTerminator(block));
    while (s.first) {
        Node **link = choose(&s);
        Node *node = *link;
        *link = node->next;
        place(&s, node);
        LLVMInstructionRemoveFromParent(node->instruction);
        LLVMInsertIntoBuilder(builder, node->instruction);
    }
    g_free(s.nodes);
}

void schedule_function(LLVMValueRef function, unsigned vector_bytes) {
    LLVMContextRef context = LLVMGetModuleContext(LLVMGetGlobalParent(function));
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block)) {
        schedule_block(block, builder, vector_bytes);
    }
    LLVMDisposeBuilder(builder);
}
