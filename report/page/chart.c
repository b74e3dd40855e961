#include "report/page/chart.h"

#include "report/page/html.h"

#include <math.h>
#include <string.h>

// In pixels.
enum { WIDTH = 300, HEIGHT = 236, LEFT = 62, RIGHT = 290, TOP = 8, BOTTOM = 198 };

static int place(const ChartAxis *axis, double value, int from, int to) {
    const Ticks *ticks = &axis->ticks;
    double share = axis->scale == SCALE_LOG ? log((value > 0 ? value : ticks->zero_at) / ticks->least) /
                                                  log(ticks->most / ticks->least)
                                            : (value - ticks->least) / (ticks->most - ticks->least);
    return (int)lround(from + (to - from) * fmin(fmax(share, 0), 1));
}

void chart_add_dot(Chart *chart, DotKind kind, double x, double y) {
    if (isfinite(x) && isfinite(y))
        buffer_print(&chart->dots[kind], "M%d %dh0", place(&chart->x, x, LEFT, RIGHT),
                     place(&chart->y, y, BOTTOM, TOP));
}

// A number's label may end in an exponent, as "^{-3}".
static void put_tick_label(const ChartAxis *axis, int tick, Buffer *page) {
    const char *label = axis->ticks.labels[tick].text,
               *power = axis->scale == SCALE_NAMES ? NULL : strstr(label, "^{");
    if (power)
        buffer_print(page, "%.*s<tspan dy=\"-5\" font-size=\"8\">%.*s</tspan>", (int)(power - label), label,
                     (int)strcspn(power + 2, "}"), power + 2);
    else
        html_text(page, label);
    buffer_print(page, "</text>");
}

static void put_axes(const Chart *chart, Buffer *page) {
    for (int i = 0; i < chart->x.ticks.count; i++) {
        int x = place(&chart->x, chart->x.ticks.places[i], LEFT, RIGHT);
        buffer_print(page,
                     "<path class=\"grid\" d=\"M%d %dV%d\"/><text x=\"%d\" y=\"%d\" text-anchor=\"middle\">",
                     x, TOP, BOTTOM, x, BOTTOM + 15);
        put_tick_label(&chart->x, i, page);
    }
    for (int i = 0; i < chart->y.ticks.count; i++) {
        int y = place(&chart->y, chart->y.ticks.places[i], BOTTOM, TOP);
        buffer_print(page,
                     "<path class=\"grid\" d=\"M%d %dH%d\"/><text x=\"%d\" y=\"%d\" text-anchor=\"end\">",
                     LEFT, y, RIGHT, LEFT - 5, y + 4);
        put_tick_label(&chart->y, i, page);
    }
    buffer_print(page, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">%s</text>", (LEFT + RIGHT) / 2,
                 HEIGHT - 5, chart->x.label);
    buffer_print(page, "<text transform=\"translate(11 %d) rotate(-90)\" text-anchor=\"middle\">%s</text>",
                 (TOP + BOTTOM) / 2, chart->y.label);
}

void chart_put(Chart *chart, const char *caption, Buffer *page) {
    static const char *const classes[DOT_KINDS] = {"faint-dots", "dots", "marked-dots"};
    buffer_print(page, "<figure>");
    if (*caption)
        html_element(page, "figcaption", caption);
    buffer_print(page, "<svg width=\"%d\" viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s against %s\">",
                 WIDTH, WIDTH, HEIGHT, chart->y.label, chart->x.label);
    put_axes(chart, page);
    for (DotKind kind = 0; kind < DOT_KINDS; kind++) {
        buffer_print(page, "<path class=\"%s\" d=\"", classes[kind]);
        html_move(page, &chart->dots[kind]);
        buffer_print(page, "\"/>");
    }
    if (chart->has_diagonal)
        buffer_print(page, "<path class=\"diagonal\" d=\"M%d %dL%d %d\"/>", LEFT, BOTTOM, RIGHT, TOP);
    buffer_print(page, "</svg></figure>\n");
}
