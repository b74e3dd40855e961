// The leaderboard. It is a plain table, which board.js makes sort, filter and show learning curves.
#ifndef UFM_REPORT_PAGE_BOARD_H
#define UFM_REPORT_PAGE_BOARD_H

#include "answer/answer.h"

void board_put(const Answers *answers, Buffer *page);

#endif
