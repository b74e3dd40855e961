#include "answer/extras.h"

#include "answer/calibration.h"
#include "answer/domain.h"
#include "answer/importance.h"
#include "answer/winner.h"
#include "common/folder/snapshot.h"

static unsigned extras_at_hand(const Extras *extras) {
    return (extras->intervals.levels ? EXTRA_INTERVALS : 0) | (extras->domain.low ? EXTRA_DOMAIN : 0) |
           (extras->importance ? EXTRA_IMPORTANCE : 0);
}

static Status add_intervals(Answers *answers, Answer *answer, HeldOut *held_out, Error *error) {
    Predictor *predictor = &answer->predictor;
    for (int i = 0; i < predictor->member_count; i++) {
        if (!member_is_ridge(&predictor->members[i]))
            continue;
        TRY(answer_fit_ridge(answers, answer, held_out->samples, error));
        if (!(held_out->ridge_validation = answer->ridge->validation))
            return STATUS_OK;
    }
    return calibrate_intervals(held_out, &answers->study.arena, predictor, error);
}

static Status add_from_rows(Answers *answers, Answer *answer, const Samples *samples, unsigned lacking,
                            Error *error) {
    Arena *arena = &answers->study.arena;
    Predictor *predictor = &answer->predictor;
    if (lacking & EXTRA_DOMAIN)
        TRY(domain_fit(answer->info, samples, arena, &predictor->extras.domain, error));
    HeldOut held_out = {answer->info, .samples = samples};
    TRY(held_out_divide(answers->source, predictor, arena, &held_out, error));
    if (held_out.fold_count > 0 && lacking & EXTRA_INTERVALS)
        TRY(add_intervals(answers, answer, &held_out, error));
    if (held_out.fold_count > 0 && lacking & EXTRA_IMPORTANCE)
        TRY(measure_importance(&held_out, arena, predictor, error));
    return STATUS_OK;
}

Status answer_add_extras(Answers *answers, Answer *answer, unsigned wanted, Error *error) {
    TRY(answer_find_predictor(answers, answer, error));
    unsigned lacking = wanted & ~extras_at_hand(&answer->predictor.extras);
    if (!lacking || dataset_has_images(answer->info))
        return STATUS_OK;
    Snapshot snapshot = {0};
    Status status = snapshot_open_cells(answers->source.journal->folder, answer->info, &snapshot, error);
    if (status == STATUS_OK)
        status = add_from_rows(answers, answer, &snapshot.samples, lacking, error);
    else if (status != STATUS_NO_MEMORY)
        status = STATUS_OK;
    snapshot_close(&snapshot);
    return status;
}
