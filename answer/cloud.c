#include "answer/cloud.h"

#include "answer/held_out.h"
#include "common/base/macros.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ROWS = 3000, FEWEST_ROWS = 16, ROWS_PER_COLUMN = 8, ROWS_PER_GAP = 10 };
// No centre is the mean of fewer rows than the last, so none gives a row away.
enum { MOST_CENTRES = 24, ROWS_PER_CENTRE = 40, FEWEST_CENTRE_ROWS = 10, ROUNDS = 4 };

// Is added to the correlations' diagonal, so that a column that follows from others may be off by a little.
static const double SLACK = 0.002;
// The radius is so many times the distance that holds this share of the rows that were set aside.
static const double MARGIN = 1.5, HELD_SHARE = 0.99;

typedef struct {
    int count;
    double *points; // [count][columns]
} Points;

static void whiten(const Cloud *cloud, const float *cells, double *point) {
    int n = cloud->column_count;
    double centred[MOST_CLOUD_COLUMNS];
    for (int i = 0; i < n; i++)
        centred[i] = cells[(int)cloud->columns[i]] - cloud->mean[i];
    for (int i = 0; i < n; i++)
        point[i] = cblas_ddot(n, cloud->whitening + (size_t)i * n, 1, centred, 1);
}

// The distance is NaN for a point with a gap.
static int find_nearest(const Cloud *cloud, const double *point, double *distance) {
    int nearest = 0;
    double least = NAN;
    for (int k = 0; k < cloud->centre_count; k++) {
        const double *centre = cloud->centres + (size_t)k * cloud->column_count;
        double squares = 0;
        for (int i = 0; i < cloud->column_count; i++)
            squares += (point[i] - centre[i]) * (point[i] - centre[i]);
        if (k == 0 || squares < least) {
            least = squares;
            nearest = k;
        }
    }
    *distance = sqrt(least);
    return nearest;
}

int cloud_find_stray(const Cloud *cloud, const float *cells) {
    int n = cloud->column_count, worst = 0;
    if (n == 0 || n > MOST_CLOUD_COLUMNS)
        return -1;
    double point[MOST_CLOUD_COLUMNS], distance, most = 0;
    whiten(cloud, cells, point);
    const double *centre = cloud->centres + (size_t)find_nearest(cloud, point, &distance) * n;
    if (!(distance > *cloud->radius))
        return -1;
    cblas_daxpy(n, -1, centre, 1, point, 1);
    for (int i = 0; i < n; i++) {
        const double *direction = cloud->whitening + i; // in which the input moves the point
        double along = fabs(cblas_ddot(n, direction, n, point, 1)) / cblas_dnrm2(n, direction, n);
        worst = along > most ? i : worst;
        most = fmax(most, along);
    }
    return (int)cloud->columns[worst];
}

// Numbers and dates that vary and have few gaps; of too many, an even choice. Returns how many.
static int choose_columns(const DatasetInfo *dataset, const Domain *domain, const int *gaps, int *columns) {
    int rows = dataset->rows[SPLIT_TRAIN], count = 0;
    for (int i = 0; i < dataset->schema.input_names.count; i++)
        if (dataset->schema.inputs[i].kind != COLUMN_CATEGORY && domain->least[i] < domain->most[i] &&
            gaps[i] <= rows / ROWS_PER_GAP)
            columns[count++] = i;
    int chosen = MIN(count, MIN(MOST_CLOUD_COLUMNS, rows / ROWS_PER_COLUMN));
    for (int i = 0; i < chosen; i++)
        columns[i] = columns[(int64_t)i * count / chosen];
    return chosen;
}

// A third of the groups is set aside. Rows with a gap are left out.
static void gather_points(const DatasetInfo *dataset, const Samples *samples, const int *columns, int n,
                          Points *learnt, Points *aside) {
    int rows = samples->rows[SPLIT_TRAIN], count = MIN(rows, MOST_ROWS);
    for (int i = 0; i < count; i++) {
        size_t row = (size_t)spread_evenly(i, count, rows);
        uint64_t lot = dataset->cut_count ? (uint64_t)group_of_row(dataset, (int)row) : random_bits(3, row);
        Points *part = lot % 3 == 1 ? aside : learnt;
        double *point = part->points + (size_t)part->count * n;
        bool is_usable = !samples->weights[SPLIT_TRAIN] || samples->weights[SPLIT_TRAIN][row] > 0;
        for (int j = 0; j < n; j++) {
            point[j] = samples->inputs[SPLIT_TRAIN][row * samples->input_count + columns[j]];
            is_usable &= !isnan(point[j]);
        }
        part->count += is_usable;
    }
}

static void subtract_mean(const Cloud *cloud, Points part) {
    for (size_t row = 0; row < (size_t)part.count; row++)
        cblas_daxpy(cloud->column_count, -1, cloud->mean, 1, part.points + row * cloud->column_count, 1);
}

// The inverse of the covariance's Cholesky factor, from points without their mean. The slack is of a column's
// range where that is much wider than its deviation, as for a flag that is seldom set.
static bool find_whitening(const Domain *domain, Points learnt, Cloud *cloud) {
    int n = cloud->column_count;
    double *matrix = cloud->whitening;
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, n, learnt.count, 1.0 / learnt.count, learnt.points, n,
                0, matrix, n);
    for (int i = 0; i < n; i++) {
        int column = (int)cloud->columns[i];
        double deviation = (domain->most[column] - domain->least[column]) / 4;
        matrix[i * n + i] += SLACK * fmax(matrix[i * n + i], deviation * deviation);
    }
    return LAPACKE_dpotrf(LAPACK_ROW_MAJOR, 'L', n, matrix, n) == 0 &&
           LAPACKE_dtrtri(LAPACK_ROW_MAJOR, 'L', 'N', n, matrix, n) == 0;
}

static void whiten_all(const Cloud *cloud, Points part) {
    int n = cloud->column_count;
    cblas_dtrmm(CblasRowMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, part.count, n, 1,
                cloud->whitening, n, part.points, n);
}

// A round of k-means, which drops the centres that too few rows are nearest to.
static void move_centres(Points learnt, Cloud *cloud) {
    size_t n = (size_t)cloud->column_count;
    double sums[MOST_CENTRES][MOST_CLOUD_COLUMNS] = {{0}}, distance;
    int counts[MOST_CENTRES] = {0}, kept = 0;
    for (size_t row = 0; row < (size_t)learnt.count; row++) {
        int k = find_nearest(cloud, learnt.points + row * n, &distance);
        cblas_daxpy((int)n, 1, learnt.points + row * n, 1, sums[k], 1);
        counts[k]++;
    }
    for (int k = 0; k < cloud->centre_count; k++) {
        if (counts[k] < FEWEST_CENTRE_ROWS)
            continue;
        for (size_t i = 0; i < n; i++)
            cloud->centres[kept * n + i] = sums[k][i] / counts[k];
        kept++;
    }
    cloud->centre_count = kept;
}

static int compare_doubles(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double find_radius(const Cloud *cloud, Points aside) {
    double distances[MOST_ROWS];
    for (size_t row = 0; row < (size_t)aside.count; row++)
        find_nearest(cloud, aside.points + row * cloud->column_count, &distances[row]);
    qsort(distances, (size_t)aside.count, sizeof(double), compare_doubles);
    // Where inputs take few values, every row may lie on a centre. A step of the usual size is still near.
    double usual_step = sqrt(cloud->column_count) / cloud->centre_count;
    return MARGIN * fmax(distances[(int)(HELD_SHARE * aside.count)], usual_step);
}

static Status fit(const DatasetInfo *dataset, const Samples *samples, const int *gaps, Arena *scratch,
                  Arena *arena, Domain *domain, Error *error) {
    int *columns = ARENA_NEW(scratch, int, samples->input_count);
    if (!columns)
        return NO_MEMORY(error);
    int n = choose_columns(dataset, domain, gaps, columns);
    size_t room = (size_t)MIN(samples->rows[SPLIT_TRAIN], MOST_ROWS) * n;
    Points learnt = {0, ARENA_NEW(scratch, double, room)}, aside = {0, ARENA_NEW(scratch, double, room)};
    if (!learnt.points || !aside.points)
        return NO_MEMORY(error);
    gather_points(dataset, samples, columns, n, &learnt, &aside);
    if (n == 0 || MIN(learnt.count, aside.count) < FEWEST_ROWS)
        return STATUS_OK;
    Cloud cloud = {n, .centre_count = MAX(1, MIN(MOST_CENTRES, learnt.count / ROWS_PER_CENTRE))};
    TRY(cloud_start(arena, &cloud, error));
    for (int i = 0; i < n; i++)
        cloud.columns[i] = columns[i];
    for (size_t row = 0; row < (size_t)learnt.count; row++)
        cblas_daxpy(n, 1.0 / learnt.count, learnt.points + row * n, 1, cloud.mean, 1);
    subtract_mean(&cloud, learnt);
    subtract_mean(&cloud, aside);
    if (!find_whitening(domain, learnt, &cloud))
        return STATUS_OK;
    whiten_all(&cloud, learnt);
    whiten_all(&cloud, aside);
    for (int k = 0; k < cloud.centre_count; k++)
        memcpy(cloud.centres + (size_t)k * n,
               learnt.points + (size_t)spread_evenly(k, cloud.centre_count, learnt.count) * n,
               sizeof(double) * n);
    for (int round = 0; round < ROUNDS; round++)
        move_centres(learnt, &cloud);
    *cloud.radius = find_radius(&cloud, aside);
    domain->cloud = cloud;
    return STATUS_OK;
}

Status cloud_fit(const DatasetInfo *dataset, const Samples *samples, const int *gaps, Arena *arena,
                 Domain *domain, Error *error) {
    Arena scratch = {0};
    Status status = fit(dataset, samples, gaps, &scratch, arena, domain, error);
    arena_free(&scratch);
    return status;
}
