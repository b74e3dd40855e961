// Panels are placed in inches, so that text keeps its size whatever their number.
#include "report/page/gnuplot.h"

#include "common/base/command.h"
#include "common/base/files.h"
#include "common/base/macros.h"
#include "report/page/ticks.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum { PATIENCE_SECONDS = 120, TITLE_WIDTH = 32, NAME_WIDTH = 14, PIXELS_PER_INCH = 108 };

static const double PANEL_WIDTH = 1.85, PANEL_HEIGHT = 1.35, STRIP_HEIGHT = 0.7, LEAST_WIDTH = 5.2;
static const double Y_TITLE_SPACE = 0.3, LETTER_WIDTH = 0.07;
static const double LEAST_LEFT_SPACE = 0.72, RIGHT_SPACE = 0.15, ROW_SPACE = 0.1, X_AXIS_SPACE = 0.45;
static const double LINE_HEIGHT = 0.15, KEY_HEIGHT = 0.3;

// Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
static const struct {
    const char *name, *colour;
    int marker; // filled; the one before it is the same shape, hollow
} STYLES[] = {
    [STYLE_RAW] = {"raw", "#009E73", 7},
    [STYLE_WHITENED] = {"whitened", "#0072B2", 5},
    [STYLE_NORMALIZED] = {"normalized", "#E69F00", 9},
    [STYLE_MULTI_TASK] = {"multi-task", "#0072B2", 7},
    [STYLE_SINGLE_TASK] = {"single-task, summed", "#D55E00", 5},
    [STYLE_CONVERGED] = {"converged", "#0072B2", 7},
    [STYLE_UNCONVERGED] = {"not converged", "#E69F00", 7},
};

typedef struct {
    const Figure *figure;
    Buffer *script, *data;
    Ticks x;
    double width, height, left_space;
    int blocks; // of data, so far
} Drawing;

// Inside double quotes. Octal escapes are resolved after backquotes and macros, so these stay text. A digit
// right after one is escaped too, because gnuplot 5 would take it for a fourth.
static void put_escaped(Buffer *script, unsigned char byte) {
    bool follows_escape = script->size >= 4 && script->bytes[script->size - 4] == '\\';
    if (byte < ' ' || strchr("\"'`@\\#", byte) || (follows_escape && isdigit(byte)))
        buffer_print(script, "\\%03o", byte);
    else
        buffer_put(script, &byte, 1);
}

static bool is_continuation(char byte) {
    return (byte & 0xc0) == 0x80;
}

// Gnuplot's SVG terminal passes on "&#" as an entity, and "]]>", which XML forbids.
static bool would_form_markup(const char *text) {
    return strncmp(text, "&#", 2) == 0 || strncmp(text, "]>", 2) == 0;
}

// Of a character that XML has no place for, the number of bytes; else 0.
static size_t unprintable_size(const char *text) {
    if (strncmp(text, "\xef\xbf\xbe", 3) == 0 || strncmp(text, "\xef\xbf\xbf", 3) == 0)
        return 3;
    return (unsigned char)*text < ' ';
}

// Writes at most `width` characters of `size` bytes, for a string that is drawn `noenhanced`.
static void put_line(Buffer *script, const char *text, size_t size, int width) {
    for (size_t i = 0; i < size; i++) {
        if (!is_continuation(text[i]) && width-- == 0) {
            buffer_print(script, "…");
            return;
        }
        size_t unprintable = unprintable_size(text + i);
        put_escaped(script, unprintable ? '?' : (unsigned char)text[i]);
        i += unprintable ? unprintable - 1 : 0;
        if (would_form_markup(text + i))
            buffer_print(script, "\u200b");
    }
}

// The size of the first line of a title, which is broken after commas.
static size_t first_line_size(const char *text) {
    size_t size = strlen(text);
    const char *comma = size > TITLE_WIDTH ? strstr(text, ", ") : NULL;
    for (bool first = true; comma && (first || comma - text < TITLE_WIDTH); first = false) {
        size = (size_t)(comma - text) + 2;
        comma = strstr(comma + 2, ", ");
    }
    return size;
}

static int title_lines(const char *title) {
    int lines = 0;
    for (; *title; title += first_line_size(title))
        lines++;
    return lines;
}

static int row_count(const Figure *figure) {
    return (figure->panel_count + figure->columns - 1) / figure->columns;
}

static double row_title_height(const Figure *figure, int row) {
    int lines = 0;
    for (int i = row * figure->columns; i < MIN((row + 1) * figure->columns, figure->panel_count); i++)
        lines = MAX(lines, title_lines(figure->panels[i].title.text));
    return lines * LINE_HEIGHT;
}

static double row_height(const Figure *figure, int row) {
    return figure->panels[row * figure->columns].is_strip ? STRIP_HEIGHT : PANEL_HEIGHT;
}

// Rows without titles belong to the row above, and only the last of them shows the x axis.
static bool row_shows_x(const Figure *figure, int row) {
    return row + 1 == row_count(figure) || row_title_height(figure, row + 1) > 0;
}

static bool has_series(const Figure *figure, Source source, int series) {
    for (int i = 0; i < figure->panel_count; i++)
        if (figure->panels[i].series[source][series].size > 0)
            return true;
    return false;
}

static bool has_source(const Figure *figure, Source source) {
    for (int series = 0; series < MAX_SERIES; series++)
        if (has_series(figure, source, series))
            return true;
    return false;
}

// With the linear network in it, the key may take a second line.
static double key_height(const Figure *figure) {
    return KEY_HEIGHT + (has_source(figure, SOURCE_LINEAR) ? LINE_HEIGHT : 0);
}

// From the top of the figure to that of the row's titles.
static double row_start(const Figure *figure, int row) {
    double start = key_height(figure) + (*figure->heading.text ? LINE_HEIGHT + ROW_SPACE : 0);
    double axis_space = X_AXIS_SPACE + (figure->x_scale == SCALE_NAMES ? 2 * LINE_HEIGHT : 0);
    for (int above = 0; above < row; above++)
        start += row_title_height(figure, above) + row_height(figure, above) + ROW_SPACE +
                 (row_shows_x(figure, above) ? axis_space : 0);
    return start;
}

typedef struct {
    Spread x, positive_x, y;
    bool has_zero;
} Extent;

static void extend_by_series(Extent *extent, const Buffer *series) {
    for (int i = 0; i < series_count(series); i++) {
        const Point *point = &series_points(series)[i];
        extent->has_zero |= point->y == 0;
        spread_add(&extent->x, point->x);
        spread_add(&extent->positive_x, point->x > 0 ? point->x : NAN);
        spread_add(&extent->y, point->least > 0 ? point->least : NAN);
        spread_add(&extent->y, point->y > 0 ? point->y : NAN);
        spread_add(&extent->y, point->most > 0 ? point->most : NAN);
    }
}

static Extent extent_of(const Figure *figure, const Panel *panels, int count) {
    Extent extent = {.x = {0}};
    for (const Panel *panel = panels; panel < panels + count; panel++)
        for (Source source = 0; source < SOURCE_COUNT; source++)
            for (int series = 0; series < MAX_SERIES; series++)
                extend_by_series(&extent, &panel->series[source][series]);
    if (figure->crosses_at_one) {
        spread_add(&extent.positive_x, 1);
        spread_add(&extent.y, 1);
    }
    return extent;
}

static Spread shared_y(const Figure *figure, const Panel *panel) {
    Spread y = {0};
    for (const Panel *other = figure->panels; other < figure->panels + figure->panel_count; other++) {
        if (other->dataset != panel->dataset || strcmp(other->y_label.text, panel->y_label.text) != 0)
            continue;
        Spread own = extent_of(figure, other, 1).y;
        spread_add(&y, own.count ? own.least : NAN);
        spread_add(&y, own.count ? own.most : NAN);
    }
    return y;
}

static Ticks y_ticks(const Figure *figure, const Panel *panel) {
    return ticks_logarithmic(shared_y(figure, panel), false, panel->is_strip ? 4 : 6);
}

// Beside each panel, for the title and the labels of its y axis.
static double left_space(const Figure *figure) {
    double space = LEAST_LEFT_SPACE;
    for (int i = 0; i < figure->panel_count; i++) {
        Ticks ticks = y_ticks(figure, &figure->panels[i]);
        space = fmax(space, Y_TITLE_SPACE + LETTER_WIDTH * ticks_longest_label(&ticks));
    }
    return space;
}

static Ticks x_ticks(const Figure *figure) {
    Extent extent = extent_of(figure, figure->panels, figure->panel_count);
    if (figure->x_scale == SCALE_NAMES)
        return (Ticks){.least = extent.x.least - 0.5, .most = extent.x.most + 0.5};
    if (figure->x_scale == SCALE_LINEAR)
        return ticks_linear(extent.x, 4);
    return ticks_logarithmic(extent.positive_x, extent.x.count > 0 && extent.x.least == 0, 5);
}

static void put_ticks(Buffer *script, char axis, const Ticks *ticks, bool labelled) {
    buffer_print(script, "set %crange [%.9e:%.9e]\n", axis, ticks->least, ticks->most);
    if (ticks->count == 0) {
        buffer_print(script, "unset %ctics\n", axis);
        return;
    }
    buffer_print(script, "set %ctics out nomirror scale 0.5 offset %s (", axis,
                 axis == 'x' ? "0,0.3" : "0.5,0");
    for (int i = 0; i < ticks->count; i++)
        buffer_print(script, "%s\"%s\" %.9e", i ? ", " : "", labelled ? ticks->labels[i].text : "",
                     ticks->places[i]);
    buffer_print(script, ")\n");
}

static void put_named_ticks(const Drawing *drawing, bool labelled) {
    Buffer *script = drawing->script;
    int first = (int)ceil(drawing->x.least), last = (int)drawing->x.most;
    buffer_print(script, "set xrange [%g:%g]\n", drawing->x.least, drawing->x.most);
    buffer_print(script, "set xtics out nomirror scale 0.5 noenhanced rotate by 45 right (");
    for (int i = first; i <= last; i += 1 + (last - first) / MAX_TICKS) {
        const char *name = labelled ? drawing->figure->x_names.items[i] : "";
        buffer_print(script, "%s\"", i > first ? ", " : "");
        put_line(script, name, strlen(name), NAME_WIDTH);
        buffer_print(script, "\" %d", i);
    }
    buffer_print(script, ")\n");
}

// Returns the block's index, or -1 if a logarithmic axis can show none of it.
static int put_block(Drawing *drawing, const Panel *panel, Source source, int position) {
    const Buffer *series = &panel->series[source][position];
    Style style = drawing->figure->styles[position];
    int written = 0;
    bool joined = false;
    for (int i = 0; i < series_count(series); i++) {
        const Point *point = &series_points(series)[i];
        bool shown = point->y > 0 && isfinite(point->y);
        bool set_apart = point->x == 0 && drawing->figure->x_scale == SCALE_LOG;
        if (shown && written++ == 0)
            buffer_print(drawing->data, "# index %d: %s, %s\n", drawing->blocks,
                         source == SOURCE_LINEAR ? "linear network" : panel->y_label.text,
                         STYLES[style].name);
        else if (shown && (point->starts_line || !joined))
            buffer_print(drawing->data, "\n");
        if (shown)
            buffer_print(drawing->data, "%.6g %.6g %.6g %.6g %.6g %d\n", point->x,
                         set_apart ? drawing->x.zero_at : point->x, point->y, point->least, point->most,
                         point->doubtful);
        joined = shown && !(set_apart && drawing->figure->has_markers);
    }
    if (written > 0)
        buffer_print(drawing->data, "\n\n");
    return written > 0 ? drawing->blocks++ : -1;
}

// The first series has larger markers, so that an equal one above does not hide it.
static void put_measured(const Drawing *drawing, int block, int series) {
    Style style = drawing->figure->styles[series];
    double size = 1.2 - 0.4 * (series > 0);
    const char *colour = STYLES[style].colour;
    bool has_markers = drawing->figure->has_markers;
    buffer_print(drawing->script, ", \\\n  data index %d using 2:3 with lines lw %s lc rgb '%s'", block,
                 has_markers ? "1.3" : "0.7", colour);
    if (!has_markers)
        return;
    buffer_print(
        drawing->script,
        ", \\\n  data index %d using 2:4:(0):($5 - $4) with vectors nohead lw 1.3 lc rgb '%s'"
        ", \\\n  data index %d using 2:3 with points ps marker * %g pt %d lc rgb 'white'"
        ", \\\n  data index %d using 2:3:(%d - $6) with points ps marker * %g pt variable lc rgb '%s'",
        block, colour, block, size, STYLES[style].marker, block, STYLES[style].marker, size, colour);
}

// Predictions often coincide, so each is thinner than the one beneath it.
static void put_ufm(const Drawing *drawing, int block, int series) {
    static const char *const lines[MAX_SERIES] = {"lw 2.2 dt (3,2)", "lw 1.5 dt (2,3)", "lw 1 dt (1,3)"};
    Style style = drawing->figure->styles[series];
    buffer_print(drawing->script,
                 ", \\\n  data index %d using 2:3 with linespoints %s pt %d ps marker * 0.7 lc rgb '%s'",
                 block, lines[series], 1 + series % 2, STYLES[style].colour);
}

// A broad, pale band, on which the measurements stay visible. Its markers show a point that stands alone.
static void put_linear(const Drawing *drawing, int block, int series) {
    const char *colour = STYLES[drawing->figure->styles[series]].colour;
    buffer_print(drawing->script,
                 ", \\\n  data index %d using 2:3 with linespoints lw 5 pt 7 ps marker * 0.5 lc rgb '#B0%s'",
                 block, colour + 1);
}

static void put_plot(Drawing *drawing, const Panel *panel) {
    buffer_print(drawing->script, "plot NaN");
    for (Source source = 0; source < SOURCE_COUNT; source++) {
        for (int series = 0; series < MAX_SERIES; series++) {
            int block = put_block(drawing, panel, source, series);
            if (block < 0)
                continue;
            if (source == SOURCE_LINEAR)
                put_linear(drawing, block, series);
            else if (source == SOURCE_UFM)
                put_ufm(drawing, block, series);
            else
                put_measured(drawing, block, series);
        }
    }
    buffer_print(drawing->script, "\n");
}

static void put_title(const Drawing *drawing, const char *title, double centre, double top) {
    for (int line = 0; *title; line++, title += first_line_size(title)) {
        buffer_print(drawing->script, "set label \"");
        put_line(drawing->script, title, first_line_size(title), TITLE_WIDTH + 2);
        buffer_print(drawing->script, "\" noenhanced center at screen %.4f, %.4f\n", centre / drawing->width,
                     1 - (top + (line + 0.35) * LINE_HEIGHT) / drawing->height);
    }
}

static void put_axes(const Drawing *drawing, const Panel *panel, int row, double left) {
    const Figure *figure = drawing->figure;
    Buffer *script = drawing->script;
    Extent extent = extent_of(figure, panel, 1);
    Ticks y = y_ticks(figure, panel);
    if (figure->x_scale == SCALE_NAMES)
        put_named_ticks(drawing, row_shows_x(figure, row));
    else
        put_ticks(script, 'x', &drawing->x, row_shows_x(figure, row));
    put_ticks(script, 'y', &y, true);
    buffer_print(script, "set xlabel \"%s\" noenhanced offset 0,0.7\n",
                 row_shows_x(figure, row) ? figure->x_label.text : "");
    if (extent.y.count == 0)
        buffer_print(script, "set label '%s' center at graph 0.5, 0.5 tc rgb '#666666'\n",
                     extent.has_zero ? "0 throughout" : "no result");
    if (left > 0)
        buffer_print(script, "set label \"%s\" noenhanced center rotate by 90 at screen %.4f, graph 0.5\n",
                     panel->y_label.text, left / drawing->width);
}

static void put_panel(Drawing *drawing, int position) {
    const Figure *figure = drawing->figure;
    const Panel *panel = &figure->panels[position];
    int row = position / figure->columns, column = position % figure->columns;
    double pitch = (drawing->width - RIGHT_SPACE) / figure->columns,
           left = column * pitch + drawing->left_space;
    double right = (column + 1) * pitch, top = row_start(figure, row) + row_title_height(figure, row);
    buffer_print(drawing->script,
                 "\nunset label\nset margins screen %.4f, screen %.4f, screen %.4f, screen %.4f\n",
                 left / drawing->width, right / drawing->width,
                 1 - (top + row_height(figure, row)) / drawing->height, 1 - top / drawing->height);
    put_title(drawing, panel->title.text, (left + right) / 2, row_start(figure, row));
    put_axes(drawing, panel, row, column == 0 ? 0.1 : 0);
    put_plot(drawing, panel);
}

// The heading and the key are a plot of their own, with nothing in it.
static void put_key(const Drawing *drawing) {
    const Figure *figure = drawing->figure;
    Buffer *script = drawing->script;
    double top = row_start(figure, 0) - key_height(figure);
    buffer_print(script, "set label \"");
    put_line(script, figure->heading.text, strlen(figure->heading.text), (int)(drawing->width * 15));
    buffer_print(script, "\" noenhanced center at screen 0.5, %.4f\n", 1 - LINE_HEIGHT / drawing->height);
    buffer_print(script,
                 "set margins screen 0, screen 1, screen 0, screen 1\nunset border\nunset tics\n"
                 "set key horizontal reverse Left samplen 2 maxrows 1 center top at screen 0.5, %.4f\n"
                 "plot [0:1][0:1] NaN notitle",
                 1 - (top + 0.04) / drawing->height);
    for (int series = 0; series < MAX_SERIES; series++) {
        Style style = figure->styles[series];
        if (has_series(figure, SOURCE_MEASURED, series))
            buffer_print(script, ", \\\n  NaN title '%s' with linespoints lw 1.3 ps marker pt %d lc rgb '%s'",
                         STYLES[style].name, figure->has_markers ? STYLES[style].marker : -1,
                         STYLES[style].colour);
    }
    if (has_source(figure, SOURCE_LINEAR))
        buffer_print(script, ", \\\n  NaN title 'linear' with lines lw 5 lc rgb '#B0555555'");
    if (has_source(figure, SOURCE_UFM))
        buffer_print(script, ", \\\n  NaN title 'UFM' with lines lw 1.5 dt (3,2) lc rgb '#555555'");
    buffer_print(script, "\nunset key\n");
}

static void put_body(Drawing *drawing) {
    const Figure *figure = drawing->figure;
    buffer_print(drawing->script, "set multiplot\n");
    put_key(drawing);
    buffer_print(drawing->script,
                 "set border 3 lw 0.7\nset grid xtics ytics lt 1 lw 0.5 lc rgb '#e4e4e4'\n"
                 "set logscale %s\n",
                 figure->x_scale == SCALE_LOG ? "xy" : "y");
    if (figure->crosses_at_one)
        buffer_print(drawing->script,
                     "set arrow from first 1, graph 0 to first 1, graph 1 nohead back lc rgb '#777777'\n"
                     "set arrow from graph 0, first 1 to graph 1, first 1 nohead back lc rgb '#777777'\n");
    for (int i = 0; i < figure->panel_count; i++)
        if (*figure->panels[i].y_label.text)
            put_panel(drawing, i);
    buffer_print(drawing->script, "unset multiplot\nunset output\n");
}

void gnuplot_compose(const Figure *figure, Buffer *script, Buffer *data) {
    const char *name = figure->name.text;
    Drawing drawing = {figure, script, data, x_ticks(figure), .height = row_start(figure, row_count(figure))};
    drawing.left_space = left_space(figure);
    drawing.width = fmax(LEAST_WIDTH, figure->columns * (drawing.left_space + PANEL_WIDTH) + RIGHT_SPACE);
    buffer_print(data,
                 "# x, where it is drawn, mean, least, most, 1 if a seed is missing or not converged\n");
    buffer_print(script,
                 "# Run `gnuplot %s.gp` in this folder. Keep changes in a copy: each report writes it anew.\n"
                 "do for [format in 'svg pdf'] {\nreset\nset encoding utf8\ndata = '%s.dat'\n",
                 name, name);
    buffer_print(script,
                 "if (format eq 'svg') {\n"
                 "  set terminal svg size %.0f,%.0f font 'Helvetica,12' background 'white'\n  marker = 0.75\n"
                 "} else {\n"
                 "  set terminal pdfcairo size %.2fin,%.2fin font 'Helvetica,11' linewidth 0.8 dashlength "
                 "3\n  marker = 0.45\n"
                 "}\nset output '%s.'.format\n",
                 drawing.width * PIXELS_PER_INCH, drawing.height * PIXELS_PER_INCH, drawing.width,
                 drawing.height, name);
    put_body(&drawing);
    buffer_print(script, "}\n");
}

bool gnuplot_is_installed(void) {
    CommandResult result;
    Error ignored;
    Status status =
        command_run((const char *[]){"gnuplot", "--version", NULL}, PATIENCE_SECONDS, &result, &ignored);
    command_free(&result);
    return status == STATUS_OK;
}

Status gnuplot_run(const char *folder, const char *script_name, Error *error) {
    Buffer enter = {0};
    FilePath path = path_absolute(folder);
    buffer_print(&enter, "cd \"");
    for (const char *at = path.text; *at; at++)
        put_escaped(&enter, (unsigned char)*at);
    buffer_print(&enter, "\"");
    const char *arguments[] = {"gnuplot", "--default-settings", "-e", buffer_text(&enter), script_name, NULL};
    CommandResult result = {0};
    Status status =
        enter.failed ? NO_MEMORY(error) : command_run(arguments, PATIENCE_SECONDS, &result, error);
    if (status == STATUS_OK && result.exit_status != 0) // its last words name the line and the fault
        status = FAIL(error, "gnuplot failed on %s: %s", script_name,
                      buffer_text(&result.errors) + result.errors.size - MIN(result.errors.size, 200));
    command_free(&result);
    buffer_free(&enter);
    return status;
}
