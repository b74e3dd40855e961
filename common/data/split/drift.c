// Whether neighbouring rows are alike because they record a process, so that a row between two training rows
// is easier than a new one. A table that is merely sorted, or a grid, also has alike neighbours, but its
// columns stand still, or move one way. A column that drifts moves in most steps, both up and down, and by
// little.
#include "common/data/split/split.h"

#include "common/data/census.h"
#include "common/network/random.h"

enum { FEWEST_ROWS = 50, MOST_PAIRS = 4000, ANY_LAG = 0 };

// Shares of the distance between unrelated rows. SLOW is that of an autocorrelation of 0.7.
static const double SLOW = 0.55, VERY_SLOW = 0.2, UNRELATED = 0.9;

typedef struct {
    const Gathering *gathering;
    int column;
    double cap; // of a distance, so that a few far values do not decide
} Series;

typedef struct {
    double distance;     // the mean
    double rises, falls; // as shares of the pairs
} Steps;

static Steps steps_at(Series series, int lag) {
    int rows = series.gathering->own_rows, starts = rows - lag, pairs = 0;
    Steps steps = {0};
    for (int i = 0; i < MIN(starts, MOST_PAIRS); i++) {
        int row = starts <= MOST_PAIRS ? i : (int)(random_bits(0, (uint64_t)i) % (uint64_t)starts);
        int other = lag == ANY_LAG ? (int)(random_bits(1, (uint64_t)i) % (uint64_t)rows) : row + lag;
        double step = gathered_row(series.gathering, other)[series.column] -
                      gathered_row(series.gathering, row)[series.column];
        if (isnan(step))
            continue;
        pairs++;
        steps.distance += MIN(fabs(step), series.cap);
        steps.rises += step > 0;
        steps.falls += step < 0;
    }
    pairs = MAX(pairs, 1);
    return (Steps){steps.distance / pairs, steps.rises / pairs, steps.falls / pairs};
}

typedef struct {
    Series series;
    double near, far; // the mean distances between neighbours, and between any two rows
    bool is_lively, is_slow;
} Motion;

static Motion motion_of(const Gathering *gathering, int column) {
    double spread = bulk_of_column(gathering, column).spread;
    Series series = {gathering, column, spread > 0 ? 2 * spread : INFINITY};
    Steps steps = steps_at(series, 1);
    double moves = steps.rises + steps.falls, far = steps_at(series, ANY_LAG).distance;
    return (Motion){series, steps.distance, far, moves > 0.5 && MIN(steps.rises, steps.falls) > 0.1 * moves,
                    steps.distance < SLOW * far};
}

// A random walk gets twice as far in four times the steps. Noise gets no further, and a curve four times as
// far.
static bool wanders(Motion motion) {
    double after_4 = steps_at(motion.series, 4).distance, after_16 = steps_at(motion.series, 16).distance;
    return motion.is_lively && motion.near < VERY_SLOW * motion.far && after_4 > 1.6 * motion.near &&
           after_4 < 2.4 * motion.near && after_16 > 1.4 * after_4 && after_16 < 2.7 * after_4;
}

// Noise around a sorted column's trend is as large between neighbours as some rows on, or else too small to
// turn the trend back.
static bool drifts(Motion motion) {
    if (!motion.is_lively || !motion.is_slow)
        return false;
    int rows = motion.series.gathering->own_rows;
    Steps soon = steps_at(motion.series, MAX(8, rows / 40)), later = steps_at(motion.series, rows / 10);
    return wanders(motion) || (motion.near < 0.8 * soon.distance && MIN(later.rises, later.falls) > 0.1);
}

static int length_to_forget(Motion motion) {
    int lag = 2;
    while (lag < motion.series.gathering->own_rows / 4 &&
           steps_at(motion.series, lag).distance < UNRELATED * motion.far)
        lag *= 2;
    return lag;
}

int drift_length(const Gathering *gathering) {
    if (gathering->own_rows < FEWEST_ROWS)
        return 0;
    int length = 0;
    bool some_target_wanders = false;
    for (int i = 0; i < gathering->target_count; i++) {
        Motion motion = motion_of(gathering, gathering->input_count + i);
        if (drifts(motion)) {
            length = MAX(length, length_to_forget(motion));
            some_target_wanders |= wanders(motion);
        }
    }
    int lively = 0, slow = 0, drifting = 0;
    for (int column = 0; column < gathering->input_count && length > 0; column++) {
        const GatheredColumn *input = &gathering->columns[column];
        if (input->is_left_out || input->schema.kind == COLUMN_CATEGORY)
            continue;
        Motion motion = motion_of(gathering, column);
        lively += motion.is_lively;
        slow += motion.is_slow;
        drifting += drifts(motion);
    }
    // One slow input, such as a date, is enough to look up where a walk had got to.
    return (drifting > 0 && 2 * drifting >= lively) || (some_target_wanders && slow > 0) ? length : 0;
}
