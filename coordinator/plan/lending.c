#include "coordinator/plan/lending.h"

#include "common/base/macros.h"

#include <math.h>
#include <stddef.h>

static int rank_end(const TrainerLoad *loads, int count, int first) {
    int end = first;
    while (end < count && loads[end].rank == loads[first].rank)
        end++;
    return end;
}

int least_loaded_trainer(const TrainerLoad *loads, int count) {
    int chosen = -1;
    double least = INFINITY;
    for (int first = 0, end; first < count; first = end) {
        end = rank_end(loads, count, first);
        int taker = -1;
        double work = 0;
        for (int i = first; i < end; i++) {
            work += loads[i].work / (end - first);
            if (loads[i].state == LOAD_READY || (loads[i].state == LOAD_STARTING && taker < 0))
                taker = i;
        }
        if (taker >= 0 && (work < least || (work == least && loads[taker].state == LOAD_READY))) {
            chosen = taker;
            least = work;
        }
    }
    return chosen;
}

static TrainerLoad *neediest(TrainerLoad *loads, int count, int idle_cores) {
    TrainerLoad *found = NULL;
    for (TrainerLoad *load = loads; load < loads + count; load++)
        if (load->state == LOAD_BUSY && load->threads <= idle_cores &&
            2 * load->threads <= load->most_threads &&
            (!found || load->work / load->threads > found->work / found->threads))
            found = load;
    return found;
}

// Panels mostly come in powers of two, and a thread that leaves another with as many as before gains nothing.
static void lend_within_rank(TrainerLoad *loads, int count) {
    int idle_cores = MIN(count, loads->rank_cores);
    for (int i = 0; i < count; i++) {
        loads[i].threads = 1;
        idle_cores -= loads[i].state == LOAD_BUSY;
    }
    for (TrainerLoad *load; (load = neediest(loads, count, idle_cores));) {
        idle_cores -= load->threads;
        load->threads *= 2;
    }
}

void lend_cores(TrainerLoad *loads, int count) {
    for (int first = 0, end; first < count; first = end) {
        end = rank_end(loads, count, first);
        lend_within_rank(loads + first, end - first);
    }
}
