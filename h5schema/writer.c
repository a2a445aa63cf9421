/* Writes the tables chunk by chunk, so that the file need not fit into memory. */
#include "common/progress.h"
#include "h5schema/chunk_packer.h"
#include "h5schema/file.h"
#include "h5schema/storage.h"
#include "h5schema/validate.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

struct file_writer {
    const struct experiment *experiment;
    const char *path;
    struct error *error;
    hid_t file, dataset;
    struct chunk_packer *packer;
    struct progress progress;
    size_t rows_done, row_total; /* of all tables */
};

/* Call it straight after the failure, while errno has the cause. */
static int explain_failure(struct error *error)
{
    return error_set(error, "%s", errno ? g_strerror(errno) : "HDF5 failed to lay it out");
}

static int write_chunk(void *data, const struct packed_chunk *chunk, struct error *error)
{
    struct file_writer *writer = data;
    hsize_t first = chunk->first_row;
    progress_update(&writer->progress, "Writing the experiment", writer->rows_done + first,
                    writer->row_total);
    if (H5Dwrite_chunk(writer->dataset, H5P_DEFAULT, 0, &first, chunk->size, chunk->bytes) < 0)
        return explain_failure(error);
    return 0;
}

/* Returns the dataset, or a negative number. */
static hid_t create_dataset(const struct file_writer *writer, enum experiment_table table,
                            hsize_t *chunk_rows)
{
    hsize_t row_count = experiment_merged_rows(writer->experiment, table);
    /* Even an empty table has room for a chunk of one row, or h5repack could not compress it. */
    hsize_t most_rows = MAX(row_count, 1);
    *chunk_rows = MIN(most_rows, STORAGE_CHUNK_BYTES / storage_row_size(table));
    HDF5_ID type = storage_create_type(table);
    HDF5_ID space = H5Screate_simple(1, &row_count, &most_rows);
    HDF5_ID properties = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_obj_track_times(properties, false);
    if (H5Pset_chunk(properties, 1, chunk_rows) < 0 || H5Pset_shuffle(properties) < 0 ||
        H5Pset_deflate(properties, STORAGE_DEFLATE_LEVEL) < 0)
        return H5I_INVALID_HID;
    return H5Dcreate2(writer->file, schema[table].name, type, space, H5P_DEFAULT, properties,
                      H5P_DEFAULT);
}

static bool write_version(hid_t file)
{
    uint32_t version = FORMAT_VERSION;
    HDF5_ID space = H5Screate(H5S_SCALAR);
    HDF5_ID attribute =
        H5Acreate2(file, FORMAT_VERSION_ATTRIBUTE, H5T_STD_U32LE, space, H5P_DEFAULT, H5P_DEFAULT);
    return H5Awrite(attribute, H5T_NATIVE_UINT32, &version) >= 0;
}

static int write_content(struct file_writer *writer)
{
    if (!write_version(writer->file))
        return explain_failure(writer->error);
    for (enum experiment_table table = 0; table < EXPERIMENT_TABLE_COUNT; table++) {
        hsize_t chunk_rows = 0;
        HDF5_ID dataset = create_dataset(writer, table, &chunk_rows);
        if (dataset < 0)
            return explain_failure(writer->error);
        writer->dataset = dataset;
        if (chunk_packer_pack(writer->packer, table, chunk_rows, writer->error) < 0)
            return -1;
        writer->rows_done += experiment_merged_rows(writer->experiment, table);
    }
    return H5Fflush(writer->file, H5F_SCOPE_LOCAL) < 0 ? explain_failure(writer->error) : 0;
}

static hid_t create_file(const char *path)
{
    storage_start();
    HDF5_ID access = H5Pcreate(H5P_FILE_ACCESS);
    /* From version 1.10 on, all of a file's metadata carries checksums. */
    H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110);
    H5Pset_fapl_sec2(access);
    H5Pset_file_locking(access, false, true);
    return H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
}

/* HDF5 does not recover from a close that fails, so its last writes are sent to memory. */
static void abandon_file(hid_t file)
{
    int *descriptor = NULL;
    int sink = memfd_create("abandoned", MFD_CLOEXEC);
    if (H5Fget_vfd_handle(file, H5P_DEFAULT, (void **)&descriptor) >= 0)
        dup2(sink, *descriptor);
    close(sink);
    H5Fclose(file);
}

static int write_file(struct file_writer *writer)
{
    writer->file = create_file(writer->path);
    if (writer->file < 0)
        return explain_failure(writer->error);
    if (write_content(writer) == 0)
        return H5Fclose(writer->file) < 0 ? explain_failure(writer->error) : 0;
    abandon_file(writer->file);
    return -1;
}

int experiment_write(const struct experiment *experiment, const char *path, struct error *error)
{
    /* The caller deletes the spool once the file is written, so the file must be readable. */
    if (validate_in_memory(experiment, error) < 0)
        return error_set(error, "cannot write %s, because of a fault in lprof: %s", path,
                         error->text);

    struct file_writer writer = {
        .experiment = experiment, .path = path, .error = error, .progress = progress_start(true)};
    writer.packer = chunk_packer_create(experiment, write_chunk, &writer);
    for (enum experiment_table table = 0; table < EXPERIMENT_TABLE_COUNT; table++)
        writer.row_total += experiment_merged_rows(experiment, table);
    int result = write_file(&writer);
    progress_clear(&writer.progress);
    chunk_packer_destroy(writer.packer);
    if (result == 0)
        return 0;
    unlink(path);
    return error_set(error, "cannot write %s: %s", path, error->text);
}

void experiment_prepare_to_write(void)
{
    storage_start();
}
