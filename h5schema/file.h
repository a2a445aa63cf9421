/* The experiment file. This folder holds the only code that includes hdf5.h. */
#pragma once

#include "common/error.h"
#include "h5schema/experiment.h"

/* Writes an experiment that was built in memory to `path`, replacing what is there. The caller
 * syncs and publishes the file, which follows the umask. A failure leaves no partial file. On a
 * terminal, a slow write shows a progress bar. */
int experiment_write(const struct experiment *experiment, const char *path, struct error *error);

/* Starts HDF5, for a process that has time now and will write a file in a hurry. */
void experiment_prepare_to_write(void);

/* A missing, truncated, foreign or newer file each fail with their own message. A file of any
 * earlier format version is read, as is one with more or fewer tables and columns than this build
 * has. What only a newer lprof understands is left out, with a warning on standard error. On
 * success every index and text id is in range. The file stays open until the experiment is
 * destroyed. */
struct experiment *experiment_read(const char *path, struct error *error);
