#include "report/page/chart.h"

#include "report/page/html.h"

#include <math.h>

enum { WIDTH = 300, WIDE = 400, HEIGHT = 236 }; // in pixels

Chart chart_start(Axis x, Axis y) {
    return (Chart){.axes = axes_make(x, y, WIDTH, HEIGHT)};
}

Chart chart_start_wide(Axis x, Axis y) {
    return (Chart){.axes = axes_make(x, y, WIDE, HEIGHT)};
}

void chart_draw_to(Chart *chart, LineKind kind, double x, double y) {
    bool is_known = isfinite(x) && isfinite(y);
    if (is_known)
        buffer_print(&chart->lines[kind], chart->is_drawing[kind] ? "L%d %d" : "M%d %dh0",
                     axes_x(&chart->axes, x), axes_y(&chart->axes, y));
    chart->is_drawing[kind] = is_known;
}

void chart_add_dot(Chart *chart, DotKind kind, double x, double y) {
    if (isfinite(x) && isfinite(y))
        buffer_print(&chart->dots[kind], "M%d %dh0", axes_x(&chart->axes, x), axes_y(&chart->axes, y));
}

static void put_path(const char *style, Buffer *steps, Buffer *page) {
    buffer_print(page, "<path class=\"%s\" d=\"", style);
    html_move(page, steps);
    buffer_print(page, "\"/>");
}

void chart_put(Chart *chart, const char *caption, Buffer *page) {
    static const char *const classes[DOT_KINDS] = {"faint-dots", "dots", "marked-dots"};
    static const char *const line_classes[LINE_KINDS] = {"band", "line", "marked-line"};
    const Axes *axes = &chart->axes;
    buffer_print(page, "<figure%s>", axes->width == WIDE ? " class=\"wide\"" : "");
    if (*caption)
        html_element(page, "figcaption", caption);
    axes_open(axes, page);
    for (LineKind kind = 0; kind < LINE_KINDS; kind++)
        if (chart->lines[kind].size > 0)
            put_path(line_classes[kind], &chart->lines[kind], page);
    for (DotKind kind = 0; kind < DOT_KINDS; kind++)
        put_path(classes[kind], &chart->dots[kind], page);
    if (chart->has_diagonal)
        buffer_print(page, "<path class=\"diagonal\" d=\"M%d %dL%d %d\"/>", axes->left, axes->bottom,
                     axes->right, axes->top);
    buffer_print(page, "</svg></figure>\n");
}
