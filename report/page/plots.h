// The kinds of plot. A kind says which settings it shows and how one panel is filled; layout.h deals the
// panels out to figures.
#ifndef UFM_REPORT_PAGE_PLOTS_H
#define UFM_REPORT_PAGE_PLOTS_H

#include "report/page/figure.h"
#include "report/verdict.h"

typedef enum {
    PLOT_MULTI_TASK,    // the paper's Figures 1, 3 to 5 and 9
    PLOT_PREPROCESSING, // its Figures 2, 6 to 8 and 10
    PLOT_CROSSOVER,
    PLOT_ERROR, // of the settings that are in no comparison
    PLOT_CURVES,
    PLOT_COLLAPSE,
    PLOT_COUNT,
} PlotKind;

enum { MAX_ROWS_OF_PLOT = 3 };

// The settings of one panel: they differ only in what is on its x axis or told apart inside it.
typedef struct {
    const Setting *const *members; // by ascending x
    int count;
} Facet;

typedef struct Plot Plot;

typedef struct {
    const Study *study;
    SettingList setting_list;
    const Plot *plot;
    Key x;
} Subject;

struct Plot {
    const char *name, *caption, *guide; // the guide says how to read all its figures
    KeySet inner_keys;                  // those that vary inside a panel, besides x
    Measure rows[MAX_ROWS_OF_PLOT];
    int row_count;
    Style styles[MAX_SERIES];
    bool (*shows)(const Subject *subject, const Setting *setting);
    void (*fill)(const Subject *subject, Facet facet, Measure measure, Panel *panel);
};

// Chooses what the x axis stands for.
Subject plot_subject(const Study *study, SettingList setting_list, PlotKind kind);
void plot_set_axes(const Subject *subject, Figure *figure);

#endif
