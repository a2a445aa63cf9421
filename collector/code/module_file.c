#include "collector/code/module_file.h"

#include "collector/code/loaded_image.h"
#include "collector/code/process_files.h"

#include <inttypes.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define DELETED_MARK " (deleted)"

/* Older kernel headers lack these. */
#define FUSE_TYPE 0x65735546
#define EROFS_TYPE 0xe0f5e1e2

enum {
    LARGEST_READ_AHEAD = 32 << 20
};

bool module_file_is_intact(const struct module_file *file)
{
    struct stat now;
    const struct stat *then = elf_file_status(file->elf);
    int descriptor = elf_file_descriptor(file->elf);
    /* fstat fails for a file that NFS has removed, and such a file cannot have been written to. */
    return descriptor < 0 || fstat(descriptor, &now) < 0 ||
           (now.st_size == then->st_size && now.st_mtim.tv_sec == then->st_mtim.tv_sec &&
            now.st_mtim.tv_nsec == then->st_mtim.tv_nsec);
}

bool module_file_is_at(const struct module_file *file, const char *path)
{
    struct stat found;
    const struct stat *own = elf_file_status(file->elf);
    return stat(path, &found) == 0 && found.st_dev == own->st_dev && found.st_ino == own->st_ino;
}

static bool has_dwarf(const struct elf_file *file)
{
    return elf_file_section_named(file, ".debug_info") ||
           elf_file_section_named(file, ".zdebug_info");
}

bool module_file_is_described(const struct module_file *file)
{
    return has_dwarf(file->elf) || elf_file_section_named(file->elf, ".gnu_debugdata");
}

char *module_file_path(const struct mapped_file *mapped)
{
    size_t mark_size = g_str_has_suffix(mapped->path, DELETED_MARK) ? strlen(DELETED_MARK) : 0;
    return g_strndup(mapped->path, strlen(mapped->path) - mark_size);
}

void module_file_close(struct module_file *file)
{
    elf_file_close(file->elf);
    elf_file_close(file->debug);
}

static struct statfs file_system_of(int descriptor)
{
    struct statfs system = {0};
    fstatfs(descriptor, &system);
    return system;
}

/* Overlay file systems and Btrfs give stat and perf different devices, and different high bits of
 * the inode, so those are not compared. A FUSE server answers with the generation of whichever file
 * lies beneath. */
static bool is_the_mapped_file(int descriptor, const struct stat *status,
                               const struct mapped_file *mapped)
{
    long generation = 0;
    return (uint32_t)status->st_ino == (uint32_t)mapped->inode &&
           (mapped->generation == 0 || ioctl(descriptor, FS_IOC_GETVERSION, &generation) < 0 ||
            (uint32_t)generation == (uint32_t)mapped->generation ||
            file_system_of(descriptor).f_type == FUSE_TYPE);
}

/* Opens a file as the process `pid` would. Unless `mapped` is NULL, it must be that file. */
G_GNUC_PRINTF(3, 4)
static struct elf_file *try_path(pid_t pid, const struct mapped_file *mapped, const char *format,
                                 ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *path = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    struct stat status;
    struct error ignored;
    int descriptor = process_file_open(pid, path, &status);
    if (descriptor < 0)
        return NULL;
    if (!mapped || is_the_mapped_file(descriptor, &status, mapped))
        return elf_file_adopt(descriptor, &status, path, &ignored);
    close(descriptor);
    return NULL;
}

/* A library in a memfd, or one that was unpacked and deleted, is often still open. */
static struct elf_file *try_descriptors(pid_t pid, const struct mapped_file *mapped)
{
    g_autofree char *wanted = module_file_path(mapped);
    g_autofree char *folder_path = g_strdup_printf("/proc/%d/fd", pid);
    g_autoptr(GDir) folder = g_dir_open(folder_path, 0, NULL);
    struct elf_file *file = NULL;
    for (const char *name; !file && folder && (name = g_dir_read_name(folder));) {
        g_autofree char *link = g_build_filename(folder_path, name, NULL);
        g_autofree char *target = g_file_read_link(link, NULL);
        if (target && g_str_has_prefix(target, wanted))
            file = try_path(pid, mapped, "%s", link);
    }
    return file;
}

/* For a file that is no longer at its path. Only root may follow a link in map_files, but anyone
 * may read from it where the file has been moved to. */
static struct elf_file *open_loaded(pid_t pid, const struct mapped_file *mapped, uint64_t header)
{
    g_autofree char *link =
        g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, mapped->start, mapped->end);
    g_autofree char *new_path = g_file_read_link(link, NULL);
    struct elf_file *file = try_path(pid, mapped, "%s", link);
    if (!file && new_path)
        file = try_path(pid, mapped, "%s", new_path);
    if (!file)
        file = try_descriptors(pid, mapped);
    return file ? file : loaded_image_copy(pid, mapped, header);
}

static struct elf_file *open_debug_file(pid_t container, const struct elf_file *binary)
{
    const struct module_id *id = elf_file_id(binary);
    if (!id->is_build_id || has_dwarf(binary))
        return NULL;
    g_autoptr(GString) name = g_string_new(NULL);
    for (size_t i = 0; i < id->size; i++)
        g_string_append_printf(name, i == 0 ? "%02x/" : "%02x", id->bytes[i]);
    return try_path(container, NULL, "/proc/%d/root/usr/lib/debug/.build-id/%s.debug", container,
                    name->str);
}

/* FUSE also serves network file systems, which stay. The type of our mount names the server. */
static bool is_served_from_image(dev_t device)
{
    g_autofree char *mounts = procfs_read(NULL, "/proc/self/mountinfo");
    g_autofree char *pattern = g_strdup_printf("* %u:%u * - fuse.*", major(device), minor(device));
    for (char *rest = mounts, *line; (line = strsep(&rest, "\n"));) {
        if (g_pattern_match_simple(pattern, line))
            return strstr(line, " - fuse.squashfuse") || strstr(line, " - fuse.erofsfuse");
    }
    return false;
}

static bool is_in_image(const struct module_file *file)
{
    uint32_t type = (uint32_t)file_system_of(elf_file_descriptor(file->elf)).f_type;
    if (type == FUSE_TYPE)
        return file->container || is_served_from_image(elf_file_status(file->elf)->st_dev);
    return type == SQUASHFS_MAGIC || type == EROFS_TYPE ||
           (type == OVERLAYFS_SUPER_MAGIC && file->container);
}

static struct module_file open_mapped_file(pid_t pid, pid_t container,
                                           const struct mapped_file *mapped)
{
    bool is_deleted = g_str_has_suffix(mapped->path, DELETED_MARK);
    struct module_file file = {.elf = try_path(pid, mapped, "%s", mapped->path)};
    pid_t roots[] = {pid, container};
    for (size_t i = 0; !file.elf && !is_deleted && i < G_N_ELEMENTS(roots) && roots[i]; i++) {
        file.elf = try_path(roots[i], mapped, "/proc/%d/root%s", roots[i], mapped->path);
        file.container = file.elf ? roots[i] : 0;
    }
    if (!file.elf)
        file.elf = try_path(pid, mapped, "/proc/%d/exe", pid);
    uint64_t header = file.elf ? 0 : loaded_image_find(pid, mapped);
    if (header)
        file.elf = open_loaded(pid, mapped, header);
    if (file.container)
        file.debug = open_debug_file(file.container, file.elf);
    file.is_in_image = file.elf && is_in_image(&file);
    /* In a process that is gone, a deleted library looks the same as generated code. */
    file.is_generated = !file.elf && !header && is_deleted &&
                        (g_str_has_prefix(mapped->path, "/memfd:") || mapped->offset == 0);
    return file;
}

/* Every 64-bit process of a node has the same vDSO as ours. */
static struct elf_file *open_vdso(const struct mapped_file *mapped)
{
    struct error ignored;
    const void *image =
        GSIZE_TO_POINTER(getauxval(AT_SYSINFO_EHDR)); // NOLINT(performance-no-int-to-ptr)
    return image && mapped->start > UINT32_MAX
               ? elf_file_from_memory(image, mapped->end - mapped->start, &ignored)
               : NULL;
}

/* Brings the bytes of a file into the page cache, but does not leave them in our resident set. */
static void read_ahead(const uint8_t *bytes, size_t size)
{
    size_t page_size = (size_t)getpagesize();
    size_t skipped = (uintptr_t)bytes % page_size;
    const volatile uint8_t *first_page = bytes - skipped;
    for (size_t offset = 0; offset < skipped + size; offset += page_size)
        (void)first_page[offset];
    madvise((void *)first_page, skipped + size, MADV_DONTNEED);
}

struct module_file module_file_open(pid_t pid, pid_t container, const struct mapped_file *mapped)
{
    if (strcmp(mapped->path, VDSO_PATH) == 0)
        return (struct module_file){.elf = open_vdso(mapped)};
    struct module_file file = open_mapped_file(pid, container, mapped);
    if (!file.elf || elf_file_descriptor(file.elf) < 0)
        return file;

    /* The unwinder reads these, and otherwise only code that the program has just run. */
    static const char *const tables[] = {".eh_frame_hdr", ".eh_frame", ".debug_frame", ".symtab"};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        const struct elf_section *section = elf_file_section_named(file.elf, tables[i]);
        if (section && section->bytes)
            read_ahead(section->bytes, section->size);
    }
    /* The server of a container's image ends with the container, which may be before the file is
     * saved. Only what is cached can be read after that. */
    size_t size = 0;
    const uint8_t *content = elf_file_image(file.elf, &size);
    if (file.container && size <= LARGEST_READ_AHEAD && module_file_is_described(&file))
        read_ahead(content, size);
    return file;
}
