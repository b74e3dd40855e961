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
    double cap;   // of a distance, so that a few far values do not decide
    double trend; // for each row; it is taken off every step
} Series;

typedef struct {
    double mean, distance; // of the steps, and of their sizes
    double rises, falls;   // as shares of the pairs
} Steps;

// The row at which a pair starts: all in turn, or a sample if they are many.
static int start_of_pair(int pair, int starts) {
    return starts <= MOST_PAIRS ? pair : (int)(random_bits(0, (uint64_t)pair) % (uint64_t)starts);
}

static Steps steps_at(Series series, int lag) {
    int rows = series.gathering->own_rows, starts = rows - lag, pairs = 0;
    Steps steps = {0};
    for (int i = 0; i < MIN(starts, MOST_PAIRS); i++) {
        int row = start_of_pair(i, starts);
        int other = lag == ANY_LAG ? (int)(random_bits(1, (uint64_t)i) % (uint64_t)rows) : row + lag;
        double step = gathered_row(series.gathering, other)[series.column] -
                      gathered_row(series.gathering, row)[series.column];
        if (isnan(step))
            continue;
        pairs++;
        step = MAX(MIN(step - lag * series.trend, series.cap), -series.cap);
        steps.mean += step;
        steps.distance += fabs(step);
        steps.rises += step > 0;
        steps.falls += step < 0;
    }
    pairs = MAX(pairs, 1);
    return (Steps){steps.mean / pairs, steps.distance / pairs, steps.rises / pairs, steps.falls / pairs};
}

typedef struct {
    Series series;
    double near, far; // the mean distances between neighbours, and between any two rows
    bool is_lively, is_slow;
} Motion;

static Motion motion_of(const Gathering *gathering, int column) {
    double spread = bulk_of_column(gathering, column).spread;
    Series series = {gathering, column, spread > 0 ? 2 * spread : INFINITY, 0};
    Steps steps = steps_at(series, 1);
    double moves = steps.rises + steps.falls, far = steps_at(series, ANY_LAG).distance;
    return (Motion){series, steps.distance, far, moves > 0.5 && MIN(steps.rises, steps.falls) > 0.1 * moves,
                    steps.distance < SLOW * far};
}

// A random walk gets twice as far in four times the steps. Noise gets no further, and a curve four times as
// far.
static bool wanders(Motion motion) {
    if (!motion.is_lively || motion.near >= VERY_SLOW * motion.far)
        return false;
    Series series = motion.series;
    series.trend = steps_at(series, 16).mean / 16;
    double after_1 = steps_at(series, 1).distance, after_4 = steps_at(series, 4).distance;
    double after_16 = steps_at(series, 16).distance;
    return after_4 > 1.6 * after_1 && after_4 < 2.4 * after_1 && after_16 > 1.4 * after_4 &&
           after_16 < 2.7 * after_4;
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

// A target that follows a sorted input inherits its uneven steps, which resemble those of a walk.
static bool steps_go_together(const Gathering *gathering, int input, int target) {
    enum { LAG = 4 };
    double count = 0, x = 0, y = 0, xx = 0, xy = 0, yy = 0;
    int starts = gathering->own_rows - LAG;
    for (int i = 0; i < MIN(starts, MOST_PAIRS); i++) {
        const double *from = gathered_row(gathering, start_of_pair(i, starts));
        const double *to = gathered_row(gathering, start_of_pair(i, starts) + LAG);
        double dx = to[input] - from[input], dy = to[target] - from[target];
        if (isnan(dx + dy))
            continue;
        count++;
        x += dx;
        y += dy;
        xx += dx * dx;
        xy += dx * dy;
        yy += dy * dy;
    }
    double covariance = count * xy - x * y, variance = count * xx - x * x;
    return variance > 1e-9 * count * xx && covariance * covariance > 0.25 * variance * (count * yy - y * y);
}

int drift_length(const Gathering *gathering) {
    if (gathering->own_rows < FEWEST_ROWS)
        return 0;
    int length = 0, walk = NO_COLUMN;
    for (int column = gathering->input_count; column < gathering->input_count + gathering->target_count;
         column++) {
        Motion motion = motion_of(gathering, column);
        if (drifts(motion)) {
            length = MAX(length, length_to_forget(motion));
            walk = wanders(motion) ? column : walk;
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
        if (walk != NO_COLUMN && !motion.is_lively && steps_go_together(gathering, column, walk))
            return 0;
    }
    // One slow input, such as a date, is enough to look up where a walk had got to.
    return (drifting > 0 && 2 * drifting >= lively) || (walk != NO_COLUMN && slow > 0) ? length : 0;
}
