#include "common/folder/frame.h"

#include "common/job/hash.h"

#include <stddef.h>
#include <string.h>

typedef struct {
    char marker[4];
    uint32_t version;
    uint64_t size, checksum;
} Header;

_Static_assert(sizeof(Header) == FRAME_HEADER_SIZE, "the header is stored as it lies in memory");

uint32_t frame_newest_version(FrameKind kind) {
    static const uint8_t versions[] = {
        [FRAME_EVENT] = 3, [FRAME_LEASE] = 1,   [FRAME_MANIFEST] = 3, [FRAME_MEMO] = 1,    [FRAME_PIXELS] = 1,
        [FRAME_PLACE] = 1, [FRAME_SAMPLES] = 1, [FRAME_STATE] = 3,    [FRAME_TRAINING] = 1};
    return versions[kind];
}

uint32_t frame_version_of(Reader payload) {
    Header header;
    memcpy(&header, payload.bytes - sizeof header, sizeof header);
    return header.version;
}

static Header make_header(FrameKind kind, size_t size) {
    return (Header){{'U', 'F', 'M', (char)kind}, frame_newest_version(kind), size, 0};
}

static uint64_t checksum(const Header *header, const char *payload) {
    return hash_bytes(hash_bytes(0, header, offsetof(Header, checksum)), payload, header->size);
}

size_t frame_begin(Buffer *out) {
    size_t start = out->size;
    buffer_extend(out, sizeof(Header));
    return start;
}

void frame_end(Buffer *out, size_t start, FrameKind kind) {
    if (out->failed)
        return;
    Header header = make_header(kind, out->size - start - sizeof header);
    header.checksum = checksum(&header, out->bytes + start + sizeof header);
    memcpy(out->bytes + start, &header, sizeof header);
}

Status frame_take(Reader *in, FrameKind kind, Reader *payload, Error *error) {
    Reader rest = *in;
    Header header, expected = make_header(kind, 0);
    read_into(&rest, &header, sizeof header);
    const char *bytes = read_bytes(&rest, header.size);
    if (!bytes || memcmp(header.marker, expected.marker, sizeof header.marker) != 0 ||
        header.checksum != checksum(&header, bytes))
        return FAIL(error, "it is damaged or cut short");
    if (header.version > expected.version)
        return BAD_INPUT(error, "it has format version %u, and this ufmsweep reads up to %u; use a newer one",
                         header.version, expected.version);
    *payload = (Reader){bytes, header.size, false};
    *in = rest;
    return STATUS_OK;
}

void frame_skip_damage(Reader *in, FrameKind kind) {
    Header expected = make_header(kind, 0);
    if (!read_bytes(in, 1))
        return;
    const char *next = memmem(in->bytes, in->size, expected.marker, sizeof expected.marker);
    read_bytes(in, next ? (size_t)(next - in->bytes) : in->size);
}
