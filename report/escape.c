#include "report/escape.h"

#include "common/base/encoding.h"
#include "common/base/macros.h"

#include <ctype.h>
#include <string.h>

static uint32_t take_printable(const char **text, const char *end) {
    uint32_t code;
    *text += next_character((const unsigned char *)*text, (size_t)(end - *text), &code);
    return code < ' ' || (code >= 0x7f && code < 0xa0) ? '?' : code;
}

static bool is_one_of(uint32_t code, const char *characters) {
    return code < 0x80 && strchr(characters, (int)code);
}

int escape_for_terminal(Buffer *out, const char *text) {
    int count = 0;
    for (const char *end = text + strlen(text); text < end; count++) {
        uint32_t code = take_printable(&text, end);
        if (out)
            put_character(out, code);
    }
    return count;
}

// An underscore between two letters is no markup, and the keys are easier to read without a backslash.
void escape_for_markdown(Buffer *out, const char *text) {
    uint32_t before = ' ';
    for (const char *end = text + strlen(text); text < end;) {
        uint32_t code = take_printable(&text, end);
        bool is_inside_word = before < 0x80 && isalnum((int)before) && isalnum((unsigned char)*text);
        if (is_one_of(code, "<>&"))
            buffer_print(out, "&#%u;", code);
        else if (is_one_of(code, "\\`*[]|~$#") || (code == '_' && !is_inside_word))
            buffer_print(out, "\\%c", (char)code);
        else
            put_character(out, code);
        before = code;
    }
}

// Brackets and stars are in braces, since at the start of a row they would belong to the last one's `\\`.
static const char *latex_spelling(uint32_t code) {
    static const struct {
        uint32_t code;
        const char *spelling;
    } SPELLINGS[] = {{'\\', "\\textbackslash{}"},
                     {'~', "\\textasciitilde{}"},
                     {'^', "\\textasciicircum{}"},
                     {'<', "\\textless{}"},
                     {'>', "\\textgreater{}"},
                     {'|', "\\textbar{}"},
                     {'`', "\\textasciigrave{}"},
                     {'[', "{[}"},
                     {'*', "{*}"},
                     {U'±', "$\\pm$"},
                     {U'²', "$^2$"},
                     {U'–', "--"}};
    for (int i = 0; i < COUNT_OF(SPELLINGS); i++)
        if (SPELLINGS[i].code == code)
            return SPELLINGS[i].spelling;
    return NULL;
}

void escape_for_latex(Buffer *out, const char *text) {
    for (const char *end = text + strlen(text); text < end;) {
        uint32_t code = take_printable(&text, end);
        if (is_one_of(code, "#$%&_{}"))
            buffer_print(out, "\\%c", (char)code);
        else if (code == '-' && *text == '-') // or the two would become a dash
            buffer_print(out, "-{}");
        else if (latex_spelling(code))
            buffer_print(out, "%s", latex_spelling(code));
        else
            put_character(out, code);
    }
}

void wrap_for_terminal(Buffer *out, const char *line_start, const char *text) {
    buffer_print(out, "%s", line_start);
    size_t line = out->size, space = 0;
    Buffer safe = {0};
    escape_for_terminal(&safe, text);
    for (const char *word = buffer_text(&safe); *word; word += strspn(word, " "), space = 1) {
        int size = (int)strcspn(word, " ");
        if (space && out->size - line + size >= LINE_WIDTH) {
            buffer_print(out, "\n%s", line_start);
            line = out->size;
            space = 0;
        }
        buffer_print(out, "%s%.*s", space ? " " : "", size, word);
        word += size;
    }
    buffer_print(out, "\n");
    out->failed |= safe.failed;
    buffer_free(&safe);
}
