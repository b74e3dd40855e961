// What a reader gives for a cell, before it is known what kind of column the cell is in.
// A value is a double: a finite number, a gap, a word, or a bad cell. A word is a NaN whose spare bits hold
// its number in a list of Words, so that a table of numbers pays nothing for the others.
#ifndef UFM_DATA_VALUE_H
#define UFM_DATA_VALUE_H

#include "common/base/map.h"
#include "common/data/table/scan.h"
#include "common/network/random.h"

#include <math.h>
#include <string.h>

#define VALUE_GAP ((double)NAN)
#define VALUE_BAD ((double)INFINITY)

// Equal values have equal bits.
static inline uint64_t value_bits(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

// For a Map, which needs keys that are spread evenly.
static inline uint64_t value_key(double value) {
    return random_bits(value_bits(value), 0);
}

// Every format's numbers pass through this. Adding zero clears the sign of a zero.
static inline double value_of_number(double number) {
    if (isfinite((float)number))
        return number + 0.0;
    return isnan(number) ? VALUE_GAP : VALUE_BAD;
}

static inline bool value_is_gap(double value) {
    return value_bits(value) == value_bits(VALUE_GAP);
}

static inline bool value_is_word(double value) {
    return isnan(value) && !value_is_gap(value);
}

// A zeroed Words is empty. A word is kept as one line of at most about 200 bytes.
typedef struct {
    Buffer texts, starts; // each text ends in a zero byte; the starts are size_t
    Map numbers;          // by a hash of the text, and of each way in which a file has written it
} Words;

Status words_add(Words *words, Cell cell, double *value, Error *error);

// It lasts until the next word is added.
const char *word_text(const Words *words, double value);
void words_free(Words *words);

// How often each value occurs, in the order of first sight. A zeroed Tally is empty.
typedef struct {
    double value;
    int count;
} Tallied;

typedef struct {
    Tallied *items;
    int count;
    Arena arena;
    Map places; // by value_key
} Tally;

Status tally_add(Tally *tally, double value, Error *error);
void tally_free(Tally *tally);

#endif
