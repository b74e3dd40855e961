#include "report/best/paper.h"

#include "report/best/wording.h"

#include <math.h>

enum { PREPROCESSINGS = 3, TASKS = 2 };

static const Approach PREPROCESSING_APPROACHES[PREPROCESSINGS] = {APPROACH_RAW, APPROACH_WHITENED,
                                                                  APPROACH_NORMALIZED};
static const Approach TASK_APPROACHES[TASKS] = {APPROACH_MULTI, APPROACH_SINGLE};

typedef struct {
    const RatedSetting *best[PREPROCESSINGS][TASKS], *winner; // NULL where no setting is complete
    bool has_preprocessing[PREPROCESSINGS], has_task[TASKS];
    int count;
} Cells;

static bool takes_approach(const Setting *setting, Approach approach) {
    return setting->values.of[approach_key(approach)] == approach_value(approach);
}

static Status find_best(const Study *study, const Ranking *all, int preprocessing, int task, Arena *arena,
                        const RatedSetting **best, Error *error) {
    Field field = {ARENA_NEW(arena, const Setting *, all->field.count), 0};
    if (!field.items)
        return NO_MEMORY(error);
    for (int i = 0; i < all->field.count; i++) {
        const Setting *setting = all->field.items[i];
        if (takes_approach(setting, PREPROCESSING_APPROACHES[preprocessing]) &&
            takes_approach(setting, TASK_APPROACHES[task]) &&
            settings_hold_out_alike(setting, all->winner->setting))
            field.items[field.count++] = setting;
    }
    Ranking ranking = {.winner = NULL};
    if (field.count > 0)
        TRY(ranking_make(study, field, all->basis, arena, &ranking, error));
    *best = ranking.winner && ranking.winner->completeness == SETTING_COMPLETE ? ranking.winner : NULL;
    return STATUS_OK;
}

static Status find_cells(const Study *study, const Ranking *ranking, Arena *arena, Cells *cells,
                         Error *error) {
    for (int preprocessing = 0; preprocessing < PREPROCESSINGS; preprocessing++) {
        for (int task = 0; task < TASKS; task++) {
            const RatedSetting *best;
            TRY(find_best(study, ranking, preprocessing, task, arena, &best, error));
            if (!(cells->best[preprocessing][task] = best))
                continue;
            cells->count++;
            cells->has_preprocessing[preprocessing] = cells->has_task[task] = true;
            if (!cells->winner ||
                best->scores[ranking->basis].mean < cells->winner->scores[ranking->basis].mean)
                cells->winner = best;
        }
    }
    return STATUS_OK;
}

static void add_row(Sheet *sheet, const Ranking *ranking, const Cells *cells, int preprocessing) {
    sheet_add(sheet, approach_name(PREPROCESSING_APPROACHES[preprocessing]));
    for (int task = 0; task < TASKS; task++) {
        const RatedSetting *best = cells->best[preprocessing][task];
        if (cells->has_task[task])
            sheet_add_toned(sheet, best == cells->winner ? TONE_GOOD : TONE_PLAIN,
                            phrase_average(best ? ranked_figure(ranking, best) : (Average){NAN, NAN}).text);
    }
    sheet_end_row(sheet);
}

Sheet sheet_of_preprocessing_by_task(const Study *study, const Answer *answer) {
    Sheet sheet = {0};
    Arena arena = {0};
    Cells cells = {.count = 0};
    bool failed = answer->ranking.winner &&
                  find_cells(study, &answer->ranking, &arena, &cells, &(Error){""}) != STATUS_OK;
    if (failed || cells.count >= 2) {
        sheet_add(&sheet, "targets");
        for (int task = 0; task < TASKS; task++)
            if (cells.has_task[task])
                sheet_add(&sheet, approach_name(TASK_APPROACHES[task]));
        sheet_end_row(&sheet);
        for (int preprocessing = 0; preprocessing < PREPROCESSINGS; preprocessing++)
            if (cells.has_preprocessing[preprocessing])
                add_row(&sheet, &answer->ranking, &cells, preprocessing);
    }
    sheet.entries.failed |= failed;
    arena_free(&arena);
    return sheet;
}
