// What a process's cgroups allow it, as containers and Slurm set them. Versions 1 and 2 are read.
#ifndef UFM_WORKER_QUOTA_H
#define UFM_WORKER_QUOTA_H

typedef struct {
    double cores, memory; // cores' worth of processor time, and bytes; infinite without a limit
} Quota;

// `membership` is as /proc/self/cgroup, and `mounts` as /sys/fs/cgroup.
Quota quota_read(const char *membership, const char *mounts);

#endif
