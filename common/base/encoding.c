#include "common/base/encoding.h"

#include "common/base/macros.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

#define NO_CONVERTER ((iconv_t)-1) // NOLINT(performance-no-int-to-ptr): iconv's own sign of failure

enum { SNIFFED_BYTES = 4096, BLOCK = 1 << 16, LONGEST_CHARACTER = 4, LAST_CHARACTER = 0x10ffff };

// Without a byte-order mark, UTF-16 shows by the zero bytes of its first two characters. NULL for the rest.
static const char *utf16_name(Reader bytes) {
    const unsigned char *b = (const unsigned char *)bytes.bytes;
    if (bytes.size < 4)
        return NULL;
    if ((b[0] == 0xff && b[1] == 0xfe) || (b[0] && !b[1] && b[2] && !b[3]))
        return "UTF-16LE";
    return (b[0] == 0xfe && b[1] == 0xff) || (!b[0] && b[1] && !b[2] && b[3]) ? "UTF-16BE" : NULL;
}

bool looks_like_text(Reader bytes) {
    return !memmem(bytes.bytes, MIN(bytes.size, SNIFFED_BYTES), "\0\0", utf16_name(bytes) ? 3 : 1);
}

// Converts what is valid and fits, and leaves the rest in `bytes`. Returns the size written, or -1.
static ptrdiff_t convert(const char *to, const char *from, Reader *bytes, void *out, size_t room) {
    iconv_t converter = iconv_open(to, from);
    if (converter == NO_CONVERTER)
        return -1;
    char *end = out;
    iconv(converter, (char **)&bytes->bytes, &bytes->size, &end, &room);
    iconv_close(converter);
    return end - (char *)out;
}

// iconv takes a slash as the start of orders, such as to drop what it cannot convert.
bool encoding_is_known(const char *encoding) {
    return *encoding && !strchr(encoding, '/') &&
           convert("UTF-8", encoding, &(Reader){"", 0, false}, (char[1]){0}, 1) == 0;
}

// Goes as far as the bytes are valid. Without `text`, it only checks them.
static void put_converted(iconv_t converter, Reader *bytes, Buffer *text) {
    char block[BLOCK];
    for (bool more = bytes->size > 0; more;) {
        char *end = block;
        size_t room = sizeof block;
        more = iconv(converter, (char **)&bytes->bytes, &bytes->size, &end, &room) == (size_t)-1 &&
               errno == E2BIG;
        if (text)
            buffer_put(text, block, (size_t)(end - block));
    }
}

// Most tables are ASCII below their header, and that part needs no check.
static bool is_utf8(iconv_t from_utf8, Reader bytes) {
    while (bytes.size > 0 && (unsigned char)bytes.bytes[bytes.size - 1] < 0x80)
        bytes.size--;
    put_converted(from_utf8, &bytes, NULL);
    return bytes.size == 0;
}

static Status put_decoded(iconv_t converter, Reader bytes, bool strict, DecodedText *decoded, Error *error) {
    const char *start = bytes.bytes;
    Buffer *text = &decoded->storage;
    for (put_converted(converter, &bytes, text); bytes.size > 0; put_converted(converter, &bytes, text)) {
        if (strict)
            return BAD_INPUT(error, "byte %td is not valid %s; is it damaged, or in another encoding?",
                             bytes.bytes - start + 1, decoded->encoding);
        char character[LONGEST_CHARACTER] = " ";
        Reader stray = {read_bytes(&bytes, 1), 1, false};
        ptrdiff_t size = convert("UTF-8", "WINDOWS-1252", &stray, character, sizeof character);
        buffer_put(text, character, (size_t)MAX(size, 1));
        decoded->encoding = "Windows-1252";
    }
    decoded->text = (Reader){buffer_text(text), text->size, false};
    return text->failed ? NO_MEMORY(error) : STATUS_OK;
}

Status decode_text(Reader bytes, const char *encoding, DecodedText *decoded, Error *error) {
    if (!encoding && (encoding = utf16_name(bytes)))
        bytes.size -= bytes.size % 2; // a line end that a shell has appended
    *decoded = (DecodedText){.text = bytes, .encoding = encoding ? encoding : "UTF-8"};
    iconv_t converter = iconv_open("UTF-8", decoded->encoding);
    if (converter == NO_CONVERTER)
        return FAIL_ERRNO(error, "iconv cannot convert from %s", decoded->encoding);
    Status status = !encoding && is_utf8(converter, bytes)
                        ? STATUS_OK
                        : put_decoded(converter, bytes, encoding != NULL, decoded, error);
    iconv_close(converter);
    Reader *text = &decoded->text;
    while (text->size >= 3 && memcmp(text->bytes, "\xef\xbb\xbf", 3) == 0)
        read_bytes(text, 3);
    if (text->size > 0 && text->bytes[text->size - 1] == '\x1a') // the end-of-file mark of DOS
        text->size--;
    return status;
}

size_t next_character(const unsigned char *bytes, size_t size, uint32_t *code) {
    Reader rest = {(const char *)bytes, size, false};
    *code = bytes[0];
    if (*code < 0x80)
        return 1;
    if (convert("WCHAR_T", "UTF-8", &rest, code, sizeof *code) > 0 && *code <= LAST_CHARACTER)
        return size - rest.size;
    *code = 0xfffd;
    return 1;
}

void put_character(Buffer *text, uint32_t code) {
    char character[LONGEST_CHARACTER] = {(char)code};
    Reader wide = {(const char *)&code, sizeof code, false};
    ptrdiff_t size = code < 0x80 ? 1 : convert("UTF-8", "WCHAR_T", &wide, character, sizeof character);
    buffer_put(text, character, (size_t)MAX(size, 0));
}

void text_mend_utf8(char *text) {
    for (size_t left = strlen(text), size; left > 0; left -= size, text += size) {
        uint32_t code;
        size = next_character((const unsigned char *)text, left, &code);
        if (size == 1 && code >= 0x80)
            *text = '?';
    }
}
