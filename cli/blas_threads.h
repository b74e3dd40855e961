// As it is loaded, OpenBLAS starts a thread for each core, which the program never uses. Under a limit on
// memory or processes they spin for ever, or end it. So the libraries are shown one core while they load.
#ifndef UFM_CLI_BLAS_THREADS_H
#define UFM_CLI_BLAS_THREADS_H

// Gives the process its cores back. Call it first.
void restore_cores(void);

#endif
