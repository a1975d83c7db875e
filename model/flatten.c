#include "model/flatten.h"

#include <string.h>

#include "model/ops.h"
#include "model/sink.h"
#include "model/validate.h"

typedef struct {
    NodeList stores;
    bool live;
    uint32_t number; /* among the program's locals or tables */
} Usage;

typedef struct {
    Context *context;
    GHashTable *usages;    /* from storage to Usage */
    GHashTable *constants; /* from Scalar to position */
    bool *live;            /* by node */
    uint32_t *positions;
    NodeList unexplored;
    LIST(Instruction) code;
    LIST(const Storage *) locals;
    LIST(const Storage *) tables;
} Flattener;

static Usage *usage_of(Flattener *f, const Storage *storage) {
    Usage *usage = g_hash_table_lookup(f->usages, storage);
    if (!usage) {
        usage = NEW(f->context, Usage, 1);
        g_hash_table_insert(f->usages, (void *)storage, usage);
    }
    return usage;
}

static void keep(Flattener *f, Node *node) {
    if (node && !f->live[node->id]) {
        f->live[node->id] = true;
        APPEND(f->context, f->unexplored, node);
    }
}

static void find_effects(Flattener *f, const Region *region) {
    for (uint32_t i = 0; region && i < region->nodes.count; i++) {
        Node *node = region->nodes.items[i];
        if (node->op == OP_TALLY || node->op == OP_FAIL) {
            keep(f, node);
        } else if (node->op == OP_STORE || node->op == OP_EXTERN) {
            Usage *usage = usage_of(f, node->storage);
            APPEND(f->context, usage->stores, node);
        }
        find_effects(f, node->body);
    }
}

static void keep_storage(Flattener *f, const Storage *storage) {
    Usage *usage = usage_of(f, storage);
    if (usage->live) {
        return;
    }
    usage->live = true;
    if (storage->data) {
        usage->number = f->tables.count;
        APPEND(f->context, f->tables, storage);
    } else {
        usage->number = f->locals.count;
        APPEND(f->context, f->locals, storage);
    }
    for (uint32_t i = 0; i < usage->stores.count; i++) {
        keep(f, usage->stores.items[i]);
    }
}

static guint hash_constant(const void *key) {
    uint64_t bits = ((const Scalar *)key)->bits;
    return (guint)(bits * 0x9e3779b97f4a7c15 >> 32);
}

static gboolean same_constant(const void *a, const void *b) {
    return same_scalar(*(const Scalar *)a, *(const Scalar *)b);
}

/* All constants go at the program's start, where everything can see them. */
static void keep_constant(Flattener *f, const Scalar *constant) {
    if (!g_hash_table_contains(f->constants, constant)) {
        g_hash_table_insert(f->constants, (void *)constant, GUINT_TO_POINTER(f->code.count));
        APPEND(f->context, f->code,
               (Instruction){OP_CONSTANT, constant->type, .immediate = constant->bits});
    }
}

static void keep_what_it_needs(Flattener *f, Node *node) {
    for (unsigned i = 0; i < op_info[node->op].operands; i++) {
        if (is_constant(node->operands[i])) {
            keep_constant(f, &node->operands[i]);
        }
        keep(f, node->operands[i].node);
    }
    if (node->storage) {
        keep_storage(f, node->storage);
    }
    const Region *around = node->body ? node->body->parent : node->scope;
    keep(f, around->control);
    for (uint32_t i = 0; node->body && i < node->body->nodes.count; i++) {
        if (node->body->nodes.items[i]->op == OP_EXIT) {
            keep(f, node->body->nodes.items[i]);
        }
    }
}

static uint32_t position_of(const Flattener *f, const Scalar *value) {
    if (value->node) {
        return f->positions[value->node->id];
    }
    return GPOINTER_TO_UINT(g_hash_table_lookup(f->constants, value));
}

static void emit_region(Flattener *f, const Region *region) {
    for (uint32_t i = 0; i < region->nodes.count; i++) {
        const Node *node = region->nodes.items[i];
        if (!f->live[node->id]) {
            continue;
        }
        Instruction step = {
            .op = node->op,
            .type = node->type,
            .a = position_of(f, &node->operands[0]),
            .b = position_of(f, &node->operands[1]),
            .c = position_of(f, &node->operands[2]),
            .immediate = node->immediate + (node->storage ? usage_of(f, node->storage)->number : 0),
        };
        f->positions[node->id] = f->code.count;
        APPEND(f->context, f->code, step);
        if (!node->body) {
            continue;
        }
        emit_region(f, node->body);
        APPEND(f->context, f->code, (Instruction){.op = OP_END});
    }
}

static Array *arrays_for(const Storage **storages, uint32_t count) {
    Array *arrays = g_new0(Array, count);
    for (uint32_t i = 0; i < count; i++) {
        arrays[i] = (Array){.type = storages[i]->type, .length = storages[i]->length};
    }
    return arrays;
}

static void join_tables(const Flattener *f, Program *program) {
    GArray *data = g_array_new(false, false, sizeof(uint64_t));
    for (uint32_t i = 0; i < f->tables.count; i++) {
        g_array_append_vals(data, f->tables.items[i]->data, f->tables.items[i]->length);
    }
    program->table_words = data->len;
    program->table_data = (uint64_t *)g_array_free(data, false);
}

Program *flatten(Builder *builder, uint32_t stream_length, const Bank *banks, uint32_t bank_count) {
    Context *context = builder->context;
    Flattener f = {
        .context = context,
        .usages = new_map(context, nullptr, nullptr),
        .constants = new_map(context, hash_constant, same_constant),
        .live = NEW(context, bool, builder->node_count),
        .positions = NEW(context, uint32_t, builder->node_count),
    };
    sink_into_branches(builder);
    find_effects(&f, builder->root);
    for (uint32_t i = 0; i < f.unexplored.count; i++) {
        keep_what_it_needs(&f, f.unexplored.items[i]);
    }
    emit_region(&f, builder->root);

    Program *program = g_new(Program, 1);
    *program = (Program){
        .stream_length = stream_length,
        .code_length = f.code.count,
        .local_count = f.locals.count,
        .table_count = f.tables.count,
        .bank_count = bank_count,
        .code = g_memdup2(f.code.items, f.code.count * sizeof(Instruction)),
        .locals = arrays_for(f.locals.items, f.locals.count),
        .tables = arrays_for(f.tables.items, f.tables.count),
        .banks = g_memdup2(banks, bank_count * sizeof(Bank)),
        .extern_count = builder->externs.count,
        .externs = g_memdup2(builder->externs.items, builder->externs.count * sizeof(Extern)),
    };
    join_tables(&f, program);
    GError *error = nullptr;
    if (!program_validate(program, &error)) {
        program_free(program);
        adopt(context, error, (GDestroyNotify)g_error_free);
        fault(context, (Place){}, "the model cannot be compiled: %s", error->message);
    }
    return program;
}
