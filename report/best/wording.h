// An answer in plain sentences, which the terminal, the page and JSON share.
#ifndef UFM_REPORT_BEST_WORDING_H
#define UFM_REPORT_BEST_WORDING_H

#include "answer/answer.h"
#include "report/phrase.h"

enum { MAX_SENTENCES = 8 };

typedef struct {
    Phrase items[MAX_SENTENCES];
    int count;
} Sentences;

const char *measure_words(Measure measure);   // "validation error"
const char *approach_name(Approach approach); // "whitened"
const char *rated_status(const RatedSetting *rated);
const char *duel_result_name(const Duel *duel);

// The keys that tell a ranking's settings apart.
KeySet ranking_keys(const Ranking *ranking);

// Whether the score is not simply the MSE. With one target, the two rank alike.
bool ranking_is_relative(const Ranking *ranking);
Average ranked_figure(const Ranking *ranking, const RatedSetting *rated);
Phrase ranked_figure_words(const Ranking *ranking); // "relative validation error"

Phrase phrase_average(Average average); // "0.831 ± 0.052"
Phrase phrase_r2(double r2);
Phrase phrase_ranking(const Answer *answer);
Phrase phrase_winner(const Study *study, const Answer *answer);
Phrase phrase_reason(const Answer *answer); // why it is the winner, which there must be

// What to do about the preprocessing or the task, and what the UFM says to it; the last may be empty.
const char *advice_question(Key key);
Phrase phrase_advice(const Answer *answer, Key key);
Phrase phrase_theory(const Answer *answer, Key key);
Phrase phrase_method(const Answer *answer);

// Why the ranking may mislead, and how to read the test errors.
Sentences answer_warnings(const Answer *answer);
Sentences answer_score_notes(const Answer *answer);

#endif
