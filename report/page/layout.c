#include "report/page/layout.h"

#include "common/base/macros.h"
#include "report/page/html.h"

#include <stdlib.h>

enum {
    MAX_SIDE_BY_SIDE = 4,
    GRID_COLUMNS = 3,
    MAX_IN_GRID = 12, // twice as many panels, with their strips
    MAX_FIGURES = 12, // of one plot
    MAX_SETTINGS_IN_PANEL = 300,
    MAX_SETTINGS_DRAWN = 1200, // in one plot, after which no figure is begun: gnuplot's time goes by points
};

typedef struct {
    const Subject *subject;
    Gallery *gallery;
    KeySet facet_keys;
    Facet *facets;
    int facet_count, figure_count;
    int facets_left_out, settings_left_out;
} PageLayout;

typedef struct {
    const Facet *facets;
    int count;
} Facets;

typedef struct {
    Measure measures[MAX_ROWS_OF_PLOT];
    int count;
} Rows;

static int compare_members(const void *left, const void *right, void *context) {
    const PageLayout *layout = context;
    const Settings *a = &(*(const Setting *const *)left)->values;
    const Settings *b = &(*(const Setting *const *)right)->values;
    int order = settings_compare(a, b, layout->facet_keys);
    if (order == 0)
        order = settings_compare(a, b, KEY_BIT(layout->subject->x));
    return order ? order : settings_compare(a, b, SETTING_KEYS);
}

// Keeps every few values of x, with all their series.
static int thin_out(const Setting **members, int count, Key x) {
    int stride = (count + MAX_SETTINGS_IN_PANEL - 1) / MAX_SETTINGS_IN_PANEL, kept = 0, position = 0;
    double previous = members[0]->values.of[x];
    for (int i = 0; i < count; i++) {
        position += members[i]->values.of[x] != previous;
        previous = members[i]->values.of[x];
        if (position % stride == 0)
            members[kept++] = members[i];
    }
    return kept;
}

static Status find_facets(PageLayout *layout, Arena *arena, Error *error) {
    const Subject *subject = layout->subject;
    const Setting **members = ARENA_NEW(arena, const Setting *, subject->setting_list.count);
    layout->facets = ARENA_NEW(arena, Facet, subject->setting_list.count);
    if (!members || !layout->facets)
        return NO_MEMORY(error);
    int count = 0;
    for (int i = 0; i < subject->setting_list.count; i++)
        if (subject->plot->shows(subject, &subject->setting_list.items[i]))
            members[count++] = &subject->setting_list.items[i];
    qsort_r(members, count, sizeof(const Setting *), compare_members, layout);
    for (int first = 0, end = 0; first < count; first = end) {
        while (end < count &&
               settings_compare(&members[first]->values, &members[end]->values, layout->facet_keys) == 0)
            end++;
        int kept = thin_out(members + first, end - first, subject->x);
        layout->settings_left_out += end - first - kept;
        layout->facets[layout->facet_count++] = (Facet){members + first, kept};
    }
    return STATUS_OK;
}

static const Settings *facet_settings(const Facet *facet) {
    return &facet->members[0]->values;
}

static bool has_values(Facets facets, Measure measure) {
    for (const Facet *facet = facets.facets; facet < facets.facets + facets.count; facet++)
        for (int i = 0; i < facet->count; i++)
            if (setting_spread(facet->members[i], measure).count > 0)
                return true;
    return false;
}

// What all the panels share goes in the heading, except for the plain case that needs no mention.
static void name_figure(const PageLayout *layout, Facets facets, KeySet in_titles, Figure *figure) {
    const Subject *subject = layout->subject;
    const Settings *settings = facet_settings(facets.facets);
    KeySet shared = (subject->study->axes | KEY_BIT(KEY_DATASET)) & layout->facet_keys & ~in_titles;
    if (settings->of[KEY_TASK] == TASK_MULTI)
        shared &= ~KEY_BIT(KEY_TASK);
    else
        shared |= KEY_BIT(KEY_TASK) & layout->facet_keys & ~in_titles;
    if (settings->of[KEY_PREPROCESSING] == PREPROCESSING_NONE)
        shared &= ~KEY_BIT(KEY_PREPROCESSING);
    figure->heading = phrase_settings(subject->study, settings, shared);
    figure->caption =
        phrase_format("%s%s%s.", subject->plot->caption, shared ? ": " : "", figure->heading.text);
    figure->name = phrase_format("%s", subject->plot->name);
    if (facets.count < layout->facet_count)
        figure->name = phrase_format("%s %.40s", subject->plot->name,
                                     phrase_value(subject->study, settings, KEY_DATASET).text);
}

static KeySet title_keys(const PageLayout *layout, Facets facets) {
    KeySet keys = 0;
    for (int i = 1; i < facets.count; i++)
        keys |= settings_differences(facet_settings(facets.facets), facet_settings(&facets.facets[i]));
    return keys & layout->facet_keys & layout->subject->study->axes;
}

static Status add_figure(PageLayout *layout, Facets facets, Rows rows, const char *name_ending,
                         Error *error) {
    const Subject *subject = layout->subject;
    Figure figure = {.columns = facets.count <= MAX_SIDE_BY_SIDE ? facets.count : GRID_COLUMNS};
    KeySet in_titles = title_keys(layout, facets);
    name_figure(layout, facets, in_titles, &figure);
    figure.name = phrase_format("%s %s", figure.name.text, name_ending);
    plot_set_axes(subject, &figure);
    for (int i = 0; i < facets.count; i++) {
        int first = i / figure.columns * figure.columns * rows.count + i % figure.columns;
        figure.panels[first].title =
            phrase_settings(subject->study, facet_settings(&facets.facets[i]), in_titles);
        for (int row = 0; row < rows.count; row++)
            subject->plot->fill(subject, facets.facets[i], rows.measures[row],
                                &figure.panels[first + row * figure.columns]);
        figure.panel_count = first + (rows.count - 1) * figure.columns + 1;
    }
    layout->figure_count++;
    return gallery_add(layout->gallery, &figure, error);
}

// A grid has room for one measure, and the UFM's strip under the training error.
static Status add_grids(PageLayout *layout, Facets facets, Rows rows, Error *error) {
    static const char *const endings[MEASURE_COUNT] = {[MEASURE_TRAIN] = "train",
                                                       [MEASURE_TEST] = "test",
                                                       [MEASURE_NRC1] = "nrc1",
                                                       [MEASURE_NRC2] = "nrc2",
                                                       [MEASURE_NRC3] = "nrc3"};
    for (int row = 0; row < rows.count;) {
        Rows part = {{rows.measures[row++], MEASURE_UFM}, 1};
        if (row < rows.count && rows.measures[row] == MEASURE_UFM) {
            part.count++;
            row++;
        }
        TRY(add_figure(layout, facets, part, endings[part.measures[0]], error));
    }
    return STATUS_OK;
}

static Status add_figures(PageLayout *layout, Facets facets, Error *error) {
    const Plot *plot = layout->subject->plot;
    Rows rows = {{plot->rows[0]}, 1};
    for (int row = 1; row < plot->row_count; row++)
        if (has_values(facets, plot->rows[row]))
            rows.measures[rows.count++] = plot->rows[row];
    if (facets.count <= MAX_SIDE_BY_SIDE || rows.count == 1)
        return add_figure(layout, facets, rows, "", error);
    return add_grids(layout, facets, rows, error);
}

// The facets that go together, from `first` on: all if they are few, and else those of one dataset.
static Facets next_facets(const PageLayout *layout, int first) {
    const Facet *facets = layout->facets + first;
    int left = layout->facet_count - first, count = 1;
    bool few = layout->facet_count <= MAX_SIDE_BY_SIDE;
    while (count < MIN(left, MAX_IN_GRID) &&
           (few || !(layout->subject->study->axes & layout->facet_keys & ~KEY_BIT(KEY_DATASET)) ||
            facet_settings(facets)->of[KEY_DATASET] == facet_settings(facets + count)->of[KEY_DATASET]))
        count++;
    return (Facets){facets, count};
}

static void note_omissions(const PageLayout *layout) {
    Buffer *page = layout->gallery->page;
    if (layout->facets_left_out > 0)
        buffer_print(
            page, "<p class=\"note\">Left out: %d of %s. <code>ufmsweep export</code> has every job.</p>\n",
            layout->facets_left_out, format_count(layout->facet_count, "panel").text);
    if (layout->settings_left_out > 0)
        buffer_print(page, "<p class=\"note\">Left out: %s of crowded panels, at even steps.</p>\n",
                     format_count(layout->settings_left_out, "point").text);
}

static Status add_all(PageLayout *layout, Error *error) {
    html_element(layout->gallery->page, "h3", layout->subject->plot->caption);
    html_element(layout->gallery->page, "p", layout->subject->plot->guide);
    int shown = 0, drawn = 0;
    while (shown < layout->facet_count && layout->figure_count < MAX_FIGURES && drawn < MAX_SETTINGS_DRAWN) {
        Facets facets = next_facets(layout, shown);
        TRY(add_figures(layout, facets, error));
        shown += facets.count;
        for (int i = 0; i < facets.count; i++)
            drawn += facets.facets[i].count;
    }
    layout->facets_left_out = layout->facet_count - shown;
    note_omissions(layout);
    return STATUS_OK;
}

// A search draws all its keys anew for each setting, which would leave a panel for every point.
static bool is_scattered(const PageLayout *layout) {
    Key x = layout->subject->x;
    for (const Facet *facet = layout->facets; facet < layout->facets + layout->facet_count; facet++)
        if (facet_settings(facet)->of[x] != facet->members[facet->count - 1]->values.of[x])
            return false;
    return layout->subject->setting_list.count > MAX_SIDE_BY_SIDE &&
           layout->subject->study->axes & KEY_BIT(x);
}

Status layout_plot(const Subject *subject, Gallery *gallery, Error *error) {
    Arena arena = {0};
    PageLayout layout = {subject, gallery,
                         .facet_keys = SETTING_KEYS & ~subject->plot->inner_keys & ~KEY_BIT(subject->x)};
    Status status = find_facets(&layout, &arena, error);
    if (status == STATUS_OK &&
        has_values((Facets){layout.facets, layout.facet_count}, subject->plot->rows[0]) &&
        !is_scattered(&layout))
        status = add_all(&layout, error);
    arena_free(&arena);
    return status;
}
