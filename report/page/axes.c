#include "report/page/axes.h"

#include "common/base/macros.h"
#include "report/page/html.h"

#include <math.h>
#include <string.h>

// In pixels.
enum {
    LETTER_WIDTH = 7,
    Y_TITLE_ROOM = 24,
    LEAST_LEFT = 55,
    X_ROOM = 38,
    TOP_ROOM = 8,
    LEAST_RIGHT_ROOM = 10
};

Axis axis_of_values(Spread true_values, Spread all, bool are_logarithmic, const char *title) {
    const double least_ratio = 30, highest_mean = 0.2;
    bool is_crowded = true_values.most >= least_ratio * true_values.least &&
                      spread_mean(true_values) <= highest_mean * true_values.most;
    if (true_values.least <= 0 || !(are_logarithmic || is_crowded))
        return (Axis){SCALE_LINEAR, ticks_linear(all, 5), title};
    all.least = fmax(all.least, true_values.least / 10);
    return (Axis){SCALE_LOG, ticks_logarithmic(all, false, 5), title};
}

static int label_width(const Axis *axis) {
    return LETTER_WIDTH * ticks_longest_label(&axis->ticks);
}

Axes axes_make(Axis x, Axis y, int width, int height) {
    int right_room = x.scale == SCALE_NAMES ? 0 : label_width(&x) / 2;
    return (Axes){x,
                  y,
                  width,
                  height,
                  .left = MAX(LEAST_LEFT, Y_TITLE_ROOM + label_width(&y)),
                  .right = width - MAX(LEAST_RIGHT_ROOM, right_room),
                  .top = TOP_ROOM,
                  .bottom = height - X_ROOM};
}

static int place(const Axis *axis, double value, int from, int to) {
    const Ticks *ticks = &axis->ticks;
    double share = axis->scale == SCALE_LOG ? log((value > 0 ? value : ticks->zero_at) / ticks->least) /
                                                  log(ticks->most / ticks->least)
                                            : (value - ticks->least) / (ticks->most - ticks->least);
    return (int)lround(from + (to - from) * fmin(fmax(share, 0), 1));
}

int axes_x(const Axes *axes, double value) {
    return place(&axes->x, value, axes->left, axes->right);
}

int axes_y(const Axes *axes, double value) {
    return place(&axes->y, value, axes->bottom, axes->top);
}

// A number's label may end in an exponent, as "^{-3}".
static void put_label(const Axis *axis, int tick, int x, int y, const char *anchor, Buffer *page) {
    const char *label = axis->ticks.labels[tick].text;
    const char *power = axis->scale == SCALE_NAMES ? NULL : strstr(label, "^{");
    buffer_print(page, "<text x=\"%d\" y=\"%d\" text-anchor=\"%s\">", x, y, anchor);
    if (power)
        buffer_print(page, "%.*s<tspan dy=\"-5\" font-size=\"8\">%.*s</tspan>", (int)(power - label), label,
                     (int)strcspn(power + 2, "}"), power + 2);
    else
        html_text(page, label);
    buffer_print(page, "</text>");
}

// A number that would run into the one before it is left out. Names are already cut to fit.
static void put_x_ticks(const Axes *axes, Buffer *page) {
    const Axis *axis = &axes->x;
    int room = axis->scale == SCALE_NAMES ? 0 : label_width(axis) + LETTER_WIDTH,
        last_labelled = -axes->width;
    for (int i = 0; i < axis->ticks.count; i++) {
        int x = axes_x(axes, axis->ticks.places[i]);
        buffer_print(page, "<path class=\"grid\" d=\"M%d %dV%d\"/>", x, axes->top, axes->bottom);
        if (x - last_labelled >= room) {
            put_label(axis, i, x, axes->bottom + 15, "middle", page);
            last_labelled = x;
        }
    }
}

void axes_open(const Axes *axes, Buffer *page) {
    buffer_print(page, "<svg width=\"%d\" viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s against %s\">",
                 axes->width, axes->width, axes->height, axes->y.title, axes->x.title);
    put_x_ticks(axes, page);
    for (int i = 0; i < axes->y.ticks.count; i++) {
        int y = axes_y(axes, axes->y.ticks.places[i]);
        buffer_print(page, "<path class=\"grid\" d=\"M%d %dH%d\"/>", axes->left, y, axes->right);
        put_label(&axes->y, i, axes->left - 5, y + 4, "end", page);
    }
    buffer_print(page, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">%s</text>",
                 (axes->left + axes->right) / 2, axes->height - 5, axes->x.title);
    buffer_print(page, "<text transform=\"translate(11 %d) rotate(-90)\" text-anchor=\"middle\">%s</text>",
                 (axes->top + axes->bottom) / 2, axes->y.title);
}
