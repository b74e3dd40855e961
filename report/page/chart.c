#include "report/page/chart.h"

#include "report/page/html.h"

#include <math.h>

enum { WIDTH = 300, HEIGHT = 236 }; // in pixels

Chart chart_start(Axis x, Axis y) {
    return (Chart){.axes = axes_make(x, y, WIDTH, HEIGHT)};
}

void chart_add_dot(Chart *chart, DotKind kind, double x, double y) {
    if (isfinite(x) && isfinite(y))
        buffer_print(&chart->dots[kind], "M%d %dh0", axes_x(&chart->axes, x), axes_y(&chart->axes, y));
}

void chart_put(Chart *chart, const char *caption, Buffer *page) {
    static const char *const classes[DOT_KINDS] = {"faint-dots", "dots", "marked-dots"};
    const Axes *axes = &chart->axes;
    buffer_print(page, "<figure>");
    if (*caption)
        html_element(page, "figcaption", caption);
    axes_open(axes, page);
    for (DotKind kind = 0; kind < DOT_KINDS; kind++) {
        buffer_print(page, "<path class=\"%s\" d=\"", classes[kind]);
        html_move(page, &chart->dots[kind]);
        buffer_print(page, "\"/>");
    }
    if (chart->has_diagonal)
        buffer_print(page, "<path class=\"diagonal\" d=\"M%d %dL%d %d\"/>", axes->left, axes->bottom,
                     axes->right, axes->top);
    buffer_print(page, "</svg></figure>\n");
}
