// Everything that an output folder stores in a format of its own is a sequence of frames:
//   "UFM", a kind letter, version (u32), payload size (u64), checksum (u64), payload.
// The checksum covers the version too, so damage is never mistaken for a newer format.
#ifndef UFM_FOLDER_FRAME_H
#define UFM_FOLDER_FRAME_H

#include "common/base/buffer.h"

enum { FRAME_HEADER_SIZE = 24 };

typedef enum {
    FRAME_EVENT = 'E',
    FRAME_LEASE = 'L',
    FRAME_MANIFEST = 'M',
    FRAME_MEMO = 'K',
    FRAME_PIXELS = 'P',
    FRAME_PLACE = 'W',
    FRAME_SAMPLES = 'D',
    FRAME_STATE = 'S',
    FRAME_TRAINING = 'T',
} FrameKind;

// The version that is written. To add a field: raise its kind's version, and where frame_version_of is lower
// give the field a default in place of reading it.
uint32_t frame_newest_version(FrameKind kind);

// Of a payload just as frame_take gave it.
uint32_t frame_version_of(Reader payload);

// Put the payload between these two calls, and hand the first one's result to the second.
size_t frame_begin(Buffer *out);
void frame_end(Buffer *out, size_t start, FrameKind kind);

// Takes the frame that `in` starts with. STATUS_FAILURE means damaged or cut short, and leaves `in` where it
// was; STATUS_BAD_INPUT means whole, but of a newer version.
Status frame_take(Reader *in, FrameKind kind, Reader *payload, Error *error);

// Moves on, by a byte at least, to where another frame may start, or to the end.
void frame_skip_damage(Reader *in, FrameKind kind);

#endif
