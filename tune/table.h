// The table of a search, read once, and the sweeps on it.
#ifndef UFM_TUNE_TABLE_H
#define UFM_TUNE_TABLE_H

#include "common/folder/ledger.h"
#include "coordinator/plan/plan.h"
#include "tune/setting.h"

// It must not be moved.
typedef struct {
    Arena arena;
    DatasetSpec spec;
    TextList overrides;
    FilePath sweep_path;
    LoadedDataset loaded;
    TextList remarks; // as it was read
    TunedTable tuned;
    uint64_t request; // a digest of the table and of all that was asked, but for the budget
} SearchTable;

typedef struct {
    const DatasetSpec *spec;
    const Dataset *dataset; // what the spec gives; it must outlive the table
    TextList overrides;
    Score score;
    bool compare;
} TableRequest;

// Close it after a failure too.
Status search_table_open(const TableRequest *request, const char *folder, SearchTable *table, Error *error);
void search_table_close(SearchTable *table);

// From now on, the chosen targets are learnt as logarithms and the others are not.
Status search_table_set_logarithms(SearchTable *table, const bool *chosen, Error *error);

// The sweep of settings [first, first + count), whose seeds are their positions. Free the plan in any case.
Status search_table_plan(const SearchTable *table, const TunedSetting *settings, int first, int count,
                         Plan *plan, Error *error);

typedef struct {
    bool is_finished;
    double score, relative_error;
    double errors[MAX_TARGETS]; // on the validation rows, over each target's variance
} SettingResult;

Status search_table_result(const SearchTable *table, const TunedSetting *settings, int position,
                           const Ledger *ledger, SettingResult *result, Error *error);

#endif
