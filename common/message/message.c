#include "common/message/message.h"

#include <limits.h>

void message_put(Buffer *out, Message message) {
    buffer_put_count(out, message.kind);
    buffer_put_count(out, (uint64_t)message.trainer);
    buffer_put_count(out, (uint64_t)message.job);
    buffer_put_count(out, (uint64_t)message.job_count);
    buffer_put_count(out, (uint64_t)message.amount);
    buffer_put_text(out, message.text ? message.text : "");
    buffer_put_count(out, message.body.size);
    buffer_put(out, message.body.bytes, message.body.size);
    out->failed |= message.body.failed;
}

bool message_take(Reader *in, Message *message) {
    Reader rest = *in;
    message->kind = (MessageKind)read_int(&rest, MESSAGE_KIND_COUNT - 1);
    message->trainer = read_int(&rest, INT_MAX);
    message->job = read_int(&rest, INT_MAX);
    message->job_count = read_int(&rest, INT_MAX);
    message->amount = (int64_t)read_count(&rest, INT64_MAX);
    message->text = read_text(&rest);
    size_t size = read_count(&rest, INT64_MAX);
    message->body = (Reader){read_bytes(&rest, size), size, false};
    if (!rest.failed)
        *in = rest;
    return !rest.failed;
}
