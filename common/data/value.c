#include "common/data/value.h"

#include <limits.h>
#include <xxhash.h>

enum { LONGEST_WORD = 200 };

static double word_value(int number) {
    uint64_t bits = value_bits(VALUE_GAP) + 1 + (uint64_t)number;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

// Most cells repeat an earlier one byte for byte, and are found without being tidied.
Status words_add(Words *words, Cell cell, double *value, Error *error) {
    uint64_t as_written = XXH3_64bits(cell.bytes, cell.size);
    int number = map_get(&words->numbers, as_written);
    if (number == MAP_ABSENT) {
        size_t start = words->texts.size;
        put_cell_text(&words->texts, cell, LONGEST_WORD);
        uint64_t tidied = XXH3_64bits(buffer_text(&words->texts) + start, words->texts.size - start);
        number = map_get(&words->numbers, tidied);
        if (number == MAP_ABSENT) {
            number = (int)(words->starts.size / sizeof start);
            buffer_put(&words->texts, "", 1);
            buffer_put(&words->starts, &start, sizeof start);
        } else {
            buffer_truncate(&words->texts, start);
        }
        if (words->texts.failed || words->starts.failed || number == INT_MAX - 1)
            return NO_MEMORY(error);
        TRY(map_put(&words->numbers, tidied, number, error));
        TRY(map_put(&words->numbers, as_written, number, error));
    }
    *value = word_value(number);
    return STATUS_OK;
}

const char *word_text(const Words *words, double value) {
    const size_t *starts = (const void *)words->starts.bytes;
    return words->texts.bytes + starts[value_bits(value) - value_bits(VALUE_GAP) - 1];
}

void words_free(Words *words) {
    buffer_free(&words->texts);
    buffer_free(&words->starts);
    map_free(&words->numbers);
}

Status tally_add(Tally *tally, double value, Error *error) {
    int place = map_get(&tally->places, value_key(value));
    if (place != MAP_ABSENT) {
        tally->items[place].count++;
        return STATUS_OK;
    }
    Tallied *items = arena_grow(&tally->arena, tally->items, (size_t)tally->count, sizeof *items);
    if (!items)
        return NO_MEMORY(error);
    tally->items = items;
    items[tally->count] = (Tallied){value, 1};
    return map_put(&tally->places, value_key(value), tally->count++, error);
}

void tally_free(Tally *tally) {
    arena_free(&tally->arena);
    map_free(&tally->places);
    *tally = (Tally){0};
}
