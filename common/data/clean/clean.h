// The steps that turn gathered values into sound rows, in the order in which they are taken.
// Each says in a remark what it has done.
#ifndef UFM_DATA_CLEAN_CLEAN_H
#define UFM_DATA_CLEAN_CLEAN_H

#include "common/data/gathering.h"

// Turns the values of `missing` into gaps, and lists the words among them.
Status apply_missing(Gathering *gathering, TextList *missing_words, Error *error);

// Says whether each input holds numbers, dates or categories, and leaves out those of free text. After it, a
// word in a column of numbers or dates is a bad cell.
Status settle_kinds(Gathering *gathering, Error *error);

// Leaves out default inputs that only count the rows.
Status leave_out_counters(Gathering *gathering, Error *error);

// Refuses the first bad row, or with `drop_bad_rows` leaves them all out.
Status remove_bad_rows(Gathering *gathering, Error *error);

// Turns codes such as -999 into gaps, and refuses a target's value that cannot be meant.
Status mend_odd_values(Gathering *gathering, Error *error);

// Leaves out rows with no known target, or with a weight of zero.
Status remove_idle_rows(Gathering *gathering, Error *error);

// For the steps to use, and for new data.

// Makes gaps of the numbers that the column's schema lists as missing.
void blank_missing_numbers(Gathering *gathering, int column);
void blank_missing_words(Gathering *gathering, TextList missing);

// Reads the words of a column whose kind is settled. If its dates need an order and it has none, finds that.
Status read_words(Gathering *gathering, int column, Error *error);
Status settle_date_order(Gathering *gathering, int column, Error *error);

// The rows of a text table that sum up the others: perhaps its first, and some of its last.
typedef struct {
    bool first;
    int last_count;
} Summaries;

Status find_summaries(const Gathering *gathering, RowRange rows, Summaries *summaries, Error *error);

#endif
