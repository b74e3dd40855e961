#include "report/page/html.h"

#include "common/base/encoding.h"

#include <string.h>

static void put_part(Buffer *page, const char *text, size_t left) {
    for (size_t size; left > 0; left -= size, text += size) {
        uint32_t code;
        size = next_character((const unsigned char *)text, left, &code);
        if (code == '<' || code == '>' || code == '&' || code == '"')
            buffer_print(page, "&#%u;", code);
        else
            put_character(page, code < ' ' && code != '\n' && code != '\t' ? '?' : code);
    }
}

void html_text(Buffer *page, const char *text) {
    put_part(page, text, strlen(text));
}

void html_move(Buffer *page, Buffer *part) {
    buffer_put(page, buffer_text(part), part->size);
    page->failed |= part->failed;
    buffer_free(part);
}

void html_element(Buffer *page, const char *tag, const char *text) {
    buffer_print(page, "<%s>", tag);
    html_text(page, text);
    buffer_print(page, "</%s>\n", tag);
}

void html_paragraph(Buffer *page, const char *style, const char *text) {
    if (!*text)
        return;
    buffer_print(page, "<p class=\"%s\">", style);
    html_text(page, text);
    buffer_print(page, "</p>\n");
}

void html_sentence(Buffer *page, const char *style, const char *text) {
    buffer_print(page, "<p class=\"%s\">", style);
    for (const char *start, *end; (start = strchr(text, '`')) && (end = strchr(start + 1, '`'));
         text = end + 1) {
        put_part(page, text, (size_t)(start - text));
        buffer_print(page, "<code>");
        put_part(page, start + 1, (size_t)(end - start - 1));
        buffer_print(page, "</code>");
    }
    html_text(page, text);
    buffer_print(page, "</p>\n");
}

void html_section(Buffer *page, const char *id, const char *heading) {
    buffer_print(page, "<h2 id=\"%s\">", id);
    html_text(page, heading);
    buffer_print(page, "</h2>\n");
}

void html_fold(Buffer *page, const char *summary, bool open) {
    buffer_print(page, "<details%s>", open ? " open" : "");
    html_element(page, "summary", summary);
}

static void put_base64(Buffer *page, const unsigned char *bytes, size_t size) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < size; at += 3) {
        uint32_t group = 0;
        for (size_t i = at; i < at + 3; i++)
            group = group << 8 | (i < size ? bytes[i] : 0);
        for (size_t i = 0; i < 4; i++)
            buffer_put(page, at + i <= size ? &digits[group >> (18 - 6 * i) & 63] : "=", 1);
    }
}

void html_embed_svg(Buffer *page, const Buffer *svg, const char *description) {
    buffer_print(page, "<img alt=\"");
    html_text(page, description);
    buffer_print(page, "\" src=\"data:image/svg+xml;base64,");
    put_base64(page, (const unsigned char *)svg->bytes, svg->size);
    buffer_print(page, "\">\n");
}
