// The few pieces of HTML that the page is made of. Every text passes through here, and is escaped.
#ifndef UFM_REPORT_PAGE_HTML_H
#define UFM_REPORT_PAGE_HTML_H

#include "common/base/buffer.h"

void html_text(Buffer *page, const char *text);

// Appends markup that was written apart, and frees it.
void html_move(Buffer *page, Buffer *part);

// <tag>text</tag>
void html_element(Buffer *page, const char *tag, const char *text);

// A paragraph of a class of page.css; nothing for an empty text.
void html_paragraph(Buffer *page, const char *style, const char *text);

// The same for the program's own sentences, in which what stands between backquotes is code.
void html_sentence(Buffer *page, const char *style, const char *text);

// Opens a section that the page's navigation links to; the next one ends it.
void html_section(Buffer *page, const char *id, const char *heading);

// Opens a <details>; the caller closes it.
void html_fold(Buffer *page, const char *summary, bool open);

// As an image, so that the page needs no other file and nothing in the drawing can run.
void html_embed_svg(Buffer *page, const Buffer *svg, const char *description);

#endif
