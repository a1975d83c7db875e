#include "proto/image.h"

#include <math.h>
#include <png.h>

#include "tally/reading.h"

enum { CHANNELS = 4, OPAQUE = 255 };

/* Each is lighter than the one before, so the order survives printing in grey. */
static const uint8_t palette[][3] = {
    {8, 10, 40}, {40, 70, 150}, {35, 150, 155}, {190, 205, 90}, {255, 250, 225},
};

uint32_t image_colour(double share) {
    size_t spans = G_N_ELEMENTS(palette) - 1;
    double place = share > 0 ? MIN(share, 1) * (double)spans : 0;
    size_t span = MIN((size_t)place, spans - 1);
    uint32_t colour = 0;
    for (size_t channel = 0; channel < 3; channel++) {
        double from = palette[span][channel];
        double to = palette[span + 1][channel];
        colour = colour << 8 | (uint32_t)lround(from + (to - from) * (place - (double)span));
    }
    return colour;
}

/* NaN if it has no sample. */
static double pixel_mean(Reading reading, uint32_t pixel) {
    const Image *image = &reading.layout->image;
    uint64_t count = reading_count(reading, BANK_PIXELS, pixel);
    int64_t shades = (int64_t)reading_count(reading, BANK_SHADES, pixel);
    double pivot = reading.layout->outputs[image->output].pivot;
    return count > 0 ? pivot + (double)shades / (double)count * image->unit : NAN;
}

static Interval range_of_means(Reading reading, uint32_t pixels) {
    Interval range = {NAN, NAN};
    for (uint32_t pixel = 0; pixel < pixels; pixel++) {
        double mean = pixel_mean(reading, pixel);
        range = (Interval){fmin(range.low, mean), fmax(range.high, mean)};
    }
    return range;
}

static uint32_t *paint(Reading reading, uint32_t pixels, Interval range) {
    uint32_t *painted = g_new0(uint32_t, pixels);
    for (uint32_t pixel = 0; pixel < pixels; pixel++) {
        double mean = pixel_mean(reading, pixel);
        if (!isnan(mean)) {
            uint32_t colour = image_colour((mean - range.low) / (range.high - range.low));
            painted[pixel] = GUINT32_TO_BE(colour << 8 | OPAQUE);
        }
    }
    return painted;
}

static GBytes *encode(const Image *image, const uint32_t *painted, GError **error) {
    png_image png = {
        .version = PNG_IMAGE_VERSION,
        .width = image->x.pixels,
        .height = image->y.pixels,
        .format = PNG_FORMAT_RGBA,
    };
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
    g_autofree void *file = g_malloc(size);
    png_int_32 bottom_up = -(png_int_32)(image->x.pixels * CHANNELS);
    if (!png_image_write_to_memory(&png, file, &size, 0, painted, bottom_up, nullptr)) {
        error_set(error, ERROR_FAILED, "cannot encode the image: %s", png.message);
        return nullptr;
    }
    return g_bytes_new(file, size);
}

GBytes *image_png(const Plan *plan, const Tally *tally, Interval *range, GError **error) {
    if (!tally || tally_failed(tally, nullptr)) {
        error_set(error, ERROR_FAILED, "the job has no samples to make an image of");
        return nullptr;
    }
    Reading reading = {plan_layout(plan, 0), tally};
    const Image *image = &reading.layout->image;
    uint32_t pixels = image->x.pixels * image->y.pixels;
    if (pixels == 0) {
        error_set(error, ERROR_BAD_INPUT, "the job has no \"image\"");
        return nullptr;
    }
    Interval means = range_of_means(reading, pixels);
    if (range) {
        *range = means;
    }
    g_autofree uint32_t *painted = paint(reading, pixels, means);
    return encode(image, painted, error);
}
