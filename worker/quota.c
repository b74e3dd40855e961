#include "worker/quota.h"

#include "common/base/files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double VERSION_1_UNLIMITED = 1e18; // it writes the largest number that it can

enum { SMALL_FILE = 65536 };

// The number at a place in a file's line. "max", -1 and a missing file give NaN, which fmin passes over.
static double read_limit(const char *group, const char *name, int place) {
    Buffer content = {0};
    Error ignored;
    file_read(path_format("%s/%s", group, name).text, SMALL_FILE, &content, &ignored);
    const char *word = buffer_text(&content);
    for (int i = 0; i < place; i++)
        word += strcspn(word, " ");
    double limit = strtod(word, NULL);
    buffer_free(&content);
    return limit > 0 && limit < VERSION_1_UNLIMITED ? limit : NAN;
}

static void apply_group(const char *group, Quota *quota) {
    double cores[] = {read_limit(group, "cpu.max", 0) / read_limit(group, "cpu.max", 1),
                      read_limit(group, "cpu.cfs_quota_us", 0) / read_limit(group, "cpu.cfs_period_us", 0)};
    double memory[] = {read_limit(group, "memory.max", 0), read_limit(group, "memory.limit_in_bytes", 0)};
    quota->cores = fmin(quota->cores, fmin(cores[0], cores[1]));
    quota->memory = fmin(quota->memory, fmin(memory[0], memory[1]));
}

// Every ancestor's limit holds too. In a container only the top may exist, and is then its own group.
static void apply_with_ancestors(const char *hierarchy, const char *group, Quota *quota) {
    FilePath path = path_format("%s", group);
    for (char *end = strchr(path.text, '\0'); end; end = strrchr(path.text, '/')) {
        *end = '\0';
        apply_group(path_format("%s%s", hierarchy, path.text).text, quota);
    }
}

// A line is "4:cpu,cpuacct:/a/b", and under version 2 has no controllers. Kernels list those in an order of
// their own, so only one controller's name is sure to lead to the hierarchy, as a folder or a link to it.
Quota quota_read(const char *membership, const char *mounts) {
    Quota quota = {INFINITY, INFINITY};
    Buffer lines = {0};
    Error ignored;
    file_read(membership, SMALL_FILE, &lines, &ignored);
    for (char *rest = lines.bytes, *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        for (const char *controller; line && (controller = strsep(&controllers, ","));)
            apply_with_ancestors(path_format("%s/%s", mounts, controller).text, line, &quota);
    }
    buffer_free(&lines);
    return quota;
}
