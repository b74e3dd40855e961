// From results to answers. The parts, in the order that the data flows:
//
//   study (checks the table; convergence) → settings (sums targets, collects seeds) → verdict, and best/
//   findings, tables and best/sheets → sheet → the page, the terminal and CSV files
//   plots → layout → figure → gallery (gnuplot, ticks) → output
//   winners and model → scatter, predictions, model_charts → chart (axes, ticks) → the page
#ifndef UFM_REPORT_REPORT_H
#define UFM_REPORT_REPORT_H

#include "answer/answer.h"

#include <stdio.h>

// Writes the verdicts to `out`, and the files to the folder. The answers must have their advice.
Status report_write(Answers *answers, const char *folder, FILE *out, Error *error);

#endif
