// An answer's tables, for people to read.
#ifndef UFM_REPORT_BEST_SHEETS_H
#define UFM_REPORT_BEST_SHEETS_H

#include "answer/answer.h"
#include "report/sheet.h"

// Which columns a leaderboard has.
typedef struct {
    KeySet keys;
    bool has_error[ERROR_MEASURES], has_relative;
} BoardColumns;

// Adds the columns that the ranking needs.
void board_widen(BoardColumns *columns, const Ranking *ranking);
Sheet board_start(const BoardColumns *columns);
void board_add(Sheet *sheet, const BoardColumns *columns, const Study *study, const Ranking *ranking,
               int most_rows);

// order [targets]: as in the data if there are no more than `most_targets`, and else from the lowest R² up.
void order_targets(const Answer *answer, double (*r2)(const Answer *, int), int most_targets, int *order);

// These have no rows if there is nothing to show.
Sheet sheet_of_parts(const Study *study, const Answer *answer);   // a joined winner's settings, by target
Sheet sheet_of_members(const Study *study, const Answer *answer); // of an ensemble
Sheet sheet_of_scores(const Answer *answer, int most_targets);    // of too many targets, the worst
Sheet sheet_of_duels(const Answer *answer);

#endif
