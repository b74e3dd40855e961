// Text in any encoding, turned into UTF-8 by iconv.
#ifndef UFM_BASE_ENCODING_H
#define UFM_BASE_ENCODING_H

#include "common/base/buffer.h"

typedef struct {
    Reader text;          // UTF-8, without a byte-order mark
    const char *encoding; // that it came from
    Buffer storage;       // holds the text, unless the bytes were UTF-8 already
} DecodedText;

bool looks_like_text(Reader bytes);
bool encoding_is_known(const char *encoding);

// Without an `encoding`, the bytes are UTF-16 or UTF-8, and a byte that is neither is Windows-1252.
// Free the storage whatever this returns.
Status decode_text(Reader bytes, const char *encoding, DecodedText *decoded, Error *error);

// Decodes one character of UTF-8, and returns its size in bytes. A stray byte gives U+FFFD.
size_t next_character(const unsigned char *bytes, size_t size, uint32_t *code);
void put_character(Buffer *text, uint32_t code);

// Replaces each byte that is not part of valid UTF-8 with '?'.
void text_mend_utf8(char *text);

#endif
