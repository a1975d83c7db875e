/* A long run of outputs is recorded by one loop, so whatever differs between its outputs is read
   from a table. Elsewhere the position is a constant, and so are these. */
#include "model/scatter.h"

#include <math.h>
#include <string.h>

typedef struct {
    Lowering *l;
    const Layout *layout;
    const Element *element;
} Scatter;

/* One of an output's settings. `part` picks a zone or an atom. */
typedef Scalar (*Setting)(const Output *output, uint32_t part);

void tally_at(Builder *builder, const Layout *layout, uint32_t bank, Scalar cell, Scalar value) {
    value = is_float(value.type) ? value : build_convert(builder, TYPE_I64, value);
    cell = build_binary(builder, OP_ADD, cell, index_at(layout->first[bank]));
    build_effect(builder, OP_TALLY, bank, cell, value);
}

static void count_at(const Scatter *s, uint32_t bank, Scalar cell) {
    tally_at(s->l->builder, s->layout, bank, cell, index_at(1));
}

static Value setting_of(const Scatter *s, Setting setting, uint32_t part) {
    const Element *element = s->element;
    Tensor *all = tensor_new(s->l->e->context, vector_shape(element->count), true);
    for (uint32_t i = 0; i < element->count; i++) {
        all->items[i] = setting(&element->outputs[i], part);
    }
    return scalar_value(element_of(s->l->builder, tensor_value(all), element->position));
}

static Value settings_of(const Scatter *s, Setting setting, uint32_t parts) {
    Tensor *vector = tensor_new(s->l->e->context, vector_shape(parts), true);
    for (uint32_t part = 0; part < parts; part++) {
        vector->items[part] = setting_of(s, setting, part).scalar;
    }
    return tensor_value(vector);
}

/* An output with fewer zones than another in its run repeats its last. */
static uint32_t zone_number(const Output *output, uint32_t part) {
    return MIN(part, output->binning->zone_count - 1);
}

static const Zone *zone_at(const Output *output, uint32_t part) {
    return &output->binning->zones[zone_number(output, part)];
}

static Scalar zone_start(const Output *output, uint32_t part) {
    return real(zone_at(output, part)->start);
}

static Scalar zone_origin(const Output *output, uint32_t part) {
    return real(zone_at(output, part)->origin);
}

static Scalar zone_grain(const Output *output, uint32_t part) {
    return real(zone_at(output, part)->grain);
}

static Scalar zone_centre(const Output *output, uint32_t part) {
    return index_at(output->first_bin + binning_centre(output->binning, zone_number(output, part)));
}

static Scalar zone_first(const Output *output, uint32_t part) {
    return index_at((uint32_t)zone_centre(output, part).bits - zone_at(output, part)->below);
}

static Scalar zone_last(const Output *output, uint32_t part) {
    return index_at((uint32_t)zone_centre(output, part).bits + zone_at(output, part)->above - 1);
}

static Scalar atom_value(const Output *output, uint32_t part) {
    return real(part < output->binning->atom_count ? output->binning->atoms[part] : INFINITY);
}

static Scalar atom_cell(const Output *output, uint32_t part) {
    return index_at(output->first_bin + part);
}

static void weigh_bin(const Scatter *s, Scalar bin) {
    Builder *builder = s->l->builder;
    Scalar first = build_binary(builder, OP_MUL, bin, index_at(BIN_WEIGHT_CELLS));
    Scalar power = real(1);
    for (uint32_t i = 0; i < BIN_WEIGHT_CELLS; i++) {
        power = build_binary(builder, OP_MUL, power, s->l->weight);
        tally_at(builder, s->layout, BANK_BIN_WEIGHTS,
                 build_binary(builder, OP_ADD, first, index_at(i)), power);
    }
}

static void scatter_to_bins(const Scatter *s) {
    Elaborator *e = s->l->e;
    Binning most = {};
    for (uint32_t i = 0; i < s->element->count; i++) {
        const Binning *binning = s->element->outputs[i].binning;
        most.precision = binning->precision;
        most.zone_count = MAX(most.zone_count, binning->zone_count);
        most.atom_count = MAX(most.atom_count, binning->atom_count);
        most.lumpy |= binning->lumpy;
    }
    uint32_t zones = most.zone_count;
    Value x = scalar_value(s->element->value);
    Value parts[] = {x, scalar_value(real(most.precision)), [7] = {.text = nullptr}};
    const Setting of_zones[] = {zone_start,  zone_origin, zone_grain,
                                zone_centre, zone_first,  zone_last};
    for (size_t i = 0; i < G_N_ELEMENTS(of_zones); i++) {
        parts[2 + i] = settings_of(s, of_zones[i], zones);
    }
    Scalar cell = call_prelude(e, "bin_of", parts, G_N_ELEMENTS(parts)).scalar;
    Scalar is_binned = boolean(true);
    for (uint32_t i = 0; i < most.atom_count; i++) {
        Scalar atom = setting_of(s, atom_value, i).scalar;
        Scalar is_atom = build_binary(e->builder, OP_EQ, x.scalar, atom);
        is_binned = build_binary(e->builder, OP_AND, is_binned, build_not(e->builder, is_atom));
        cell = build_select(e->builder, is_atom, setting_of(s, atom_cell, i).scalar, cell);
    }
    count_at(s, BANK_BINS, cell);
    if (is_weighted(s->layout)) {
        weigh_bin(s, cell);
    }
    if (most.lumpy) {
        begin_if(e->builder, is_binned);
        tally_at(e->builder, s->layout, BANK_BIN_MIN, cell, x.scalar);
        tally_at(e->builder, s->layout, BANK_BIN_MAX, cell, x.scalar);
        end_region(e->builder);
    }
}

static Scalar first_chosen(const Output *output, uint32_t part [[maybe_unused]]) {
    return index_at(output->first_chosen);
}

static Scalar edge_count(const Output *output, uint32_t part [[maybe_unused]]) {
    return index_at(output->edge_count);
}

/* The run's edges, each at the cell that starts there. The last bin includes its upper edge. */
static Value edges_by_cell(const Scatter *s) {
    const Output *outputs = s->element->outputs;
    const Output *last = &outputs[s->element->count - 1];
    uint32_t length = last->first_chosen + last->edge_count + 1 - outputs->first_chosen;
    Tensor *edges = tensor_new(s->l->e->context, vector_shape(length), true);
    for (uint32_t i = 0; i < length; i++) {
        edges->items[i] = real(0);
    }
    for (const Output *output = outputs; output <= last; output++) {
        Scalar *own = edges->items + (output->first_chosen - outputs->first_chosen) + 1;
        for (uint32_t i = 0; i < output->edge_count; i++) {
            double edge = output->edges[i];
            own[i] = real(i + 1 < output->edge_count ? edge : nextafter(edge, INFINITY));
        }
    }
    return tensor_value(edges);
}

static void scatter_to_chosen(const Scatter *s, uint32_t most_edges) {
    Builder *builder = s->l->builder;
    Scalar base = index_at(s->element->outputs->first_chosen);
    Value edges = edges_by_cell(s);
    Scalar count = setting_of(s, edge_count, 0).scalar;
    Scalar cell = build_binary(builder, OP_SUB, setting_of(s, first_chosen, 0).scalar, base);
    Scalar last = build_binary(builder, OP_ADD, cell, count);
    for (uint32_t step = 1U << (g_bit_storage(most_edges) - 1); step > 0; step /= 2) {
        Scalar further = build_binary(builder, OP_ADD, cell, index_at(step));
        Scalar tried = build_binary(builder, OP_MIN, further, last);
        Scalar edge = element_of(builder, edges, tried);
        Scalar reached = build_binary(builder, OP_LE, edge, s->element->value);
        cell = build_select(builder, reached, tried, cell);
    }
    Scalar has_bins = build_binary(builder, OP_LT, index_at(0), count);
    tally_at(builder, s->layout, BANK_CHOSEN, build_binary(builder, OP_ADD, cell, base), has_bins);
}

Value final_number(const Form *form, const char *name) {
    uint32_t variables = form->variables.count;
    for (uint32_t i = 0; i < variables + form->declared.count; i++) {
        const Named *named =
            i < variables ? &form->variables.items[i] : &form->declared.items[i - variables];
        if (strcmp(named->name, name) == 0 && !named->value.tensor) {
            return named->value;
        }
    }
    return (Value){};
}

static Value pixel_along(Lowering *l, const Axis *axis) {
    Scalar place = lowered_value(l, final_number(l->form, axis->input)).scalar;
    return CALL_PRELUDE(l->e, "pixel_along", scalar_value(as_number(l->builder, place)),
                        scalar_value(real(axis->low)), scalar_value(real(axis->high)),
                        scalar_value(real(axis->pixels)));
}

static void scatter_to_image(const Scatter *s, uint32_t position) {
    Builder *builder = s->l->builder;
    const Image *image = &s->layout->image;
    Scalar column = pixel_along(s->l, &image->x).scalar;
    Scalar row = pixel_along(s->l, &image->y).scalar;
    Scalar within =
        build_binary(builder, OP_LE, index_at(0), build_binary(builder, OP_MIN, row, column));
    Scalar is_shown = build_binary(builder, OP_EQ, s->element->position, index_at(position));
    begin_if(builder, build_binary(builder, OP_AND, is_shown, within));
    Scalar above = build_binary(builder, OP_MUL, row, index_at(image->x.pixels));
    Scalar pixel = build_binary(builder, OP_ADD, above, column);
    Value shade = CALL_PRELUDE(s->l->e, "shade_of", scalar_value(s->element->value),
                               scalar_value(real(s->element->outputs[position].pivot)),
                               scalar_value(real(image->unit)), scalar_value(real(MOST_SHADE)));
    count_at(s, BANK_PIXELS, pixel);
    tally_at(builder, s->layout, BANK_SHADES, pixel, shade.scalar);
    end_region(builder);
}

void scatter_element(Lowering *l, const Layout *layout, const Element *element) {
    Scatter scatter = {l, layout, element};
    if (element->outputs->binning) {
        scatter_to_bins(&scatter);
    }
    uint32_t most_edges = 0;
    for (uint32_t i = 0; i < element->count; i++) {
        most_edges = MAX(most_edges, element->outputs[i].edge_count);
    }
    if (most_edges > 0) {
        scatter_to_chosen(&scatter, most_edges);
    }
    ptrdiff_t shown = &layout->outputs[layout->image.output] - element->outputs;
    if (layout->image.x.pixels > 0 && shown >= 0 && shown < element->count) {
        scatter_to_image(&scatter, (uint32_t)shown);
    }
}
