// page.css and board.js, which the build turns into texts.
#ifndef UFM_REPORT_PAGE_ASSETS_H
#define UFM_REPORT_PAGE_ASSETS_H

extern const char PAGE_CSS[], BOARD_JS[];

#endif
