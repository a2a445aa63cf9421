#include "analyzer/code/symbols/category.h"

#include "common/libraries.h"
#include "common/patterns.h"

#include <string.h>

/* Shell patterns, separated by spaces. The first rule that matches decides. */
struct category_rule {
    enum category category;
    const char *patterns;
};

/* Names that belong to a runtime or a standard library wherever they are linked, so that static
 * programs are classified like others. None may match a name that a program could give its own. */
static const struct category_rule reserved_rules[] = {
    {CATEGORY_MPI, "MPID[IU_]* MPIR_* MPIC_* ompi_* opal_* mca_*_component_*"},
    /* nvcc links CUDA's runtime into the program. */
    {CATEGORY_GPU,
     "cudaMemcpy* cudaMemset* cudaMalloc* cudaFree* cudaLaunchKernel* cuda*Synchronize "
     "__cudart* libcudart_static_* __cuda[A-Z]*"},
    {CATEGORY_OMP, "GOMP_* gomp_* __kmp_* __kmpc_* omp_[gs]et_*"},
    {CATEGORY_MATH,
     "cblas_* LAPACKE_* mkl_* fftw_* fftwf_* [sdcz]gemm_ [sdcz]gemm_kernel* "
     "__ieee754_* __svml_* _ZGV[bcdens][NM]* _gfortran*_matmul_* matmul_[irc][0-9]*_avx* "
     "matmul_[irc][0-9]*_vanilla __libm_* _FortranAMatmul* _FortranADotProduct*"},
    {CATEGORY_IO,
     "_IO_* _gfortran_st_* _gfortran_transfer_* __printf_* __vfprintf_* __vfscanf_* "
     "_gfortran_f[gp][eu]t* _gfortran_flush_* _gfortran_fseek_* _gfortran_ftell* "
     "_gfortrani_st_* _gfortrani_list_formatted_* transfer_array_inner formatted_transfer* "
     "_FortranAio* _ZN7Fortran7runtime2io* _ZNK7Fortran7runtime2io* "
     "for_write_seq* for_read_seq* for_write_dir* for_read_dir* f90io_* pgf90io_*"},
    /* C++ streams, zlib's files, and HDF5 where it is linked into the program. */
    {CATEGORY_IO,
     "_ZNS[oi][0-9lr]* _ZSt16__ostream_insert* _ZNSt13basic_filebuf* _ZNKSt7num_[gp][eu]t* "
     "_ZSt7getline* gzread gzwrite gzfread gzfwrite gzgets gzputs gzprintf gzflush "
     "gzclose gzclose_[rw] H5[AD]read H5[AD]write H5Fflush H5Fclose"},
    {CATEGORY_STRING, "_gfortran_string_* _gfortran_co*_string _intel_fast_mem* __intel_*mem[cms]* "
                      "__intel_*str[cln]*"},
    {CATEGORY_MEMORY, "_int_malloc _int_free* _int_realloc _int_memalign _mid_memalign _Zn[wa]m* "
                      "_Zd[la]Pv* malloc_consolidate sysmalloc* unlink_chunk"},
    {CATEGORY_PTHREAD, "pthread_mutex_* pthread_cond_* pthread_rwlock_* pthread_spin_*lock "
                       "pthread_barrier_* pthread_create pthread_join pthread_once pthread_self "
                       "pthread_[gs]etspecific __pthread_* ___pthread_* __lll_* __futex_*"},
    {CATEGORY_SYSTEM, "_start __libc_start_* _dl_*"},
    {0},
};

/* Where the threads of a library's pool spin while they have no work. */
static const char pool_waits[] =
    "blas_thread_server exec_blas_async_wait bli_thrcomm_barrier* _ZN3tbb*receive_or_steal_task* "
    "_ZN3tbb*stealing_loop_backoff* _ZN5Eigen*WaitForWork*";

/* Standard C functions. These are matched against standard_name(), so they cover glibc's variants.
 */
static const struct category_rule standard_rules[] = {
    {CATEGORY_STRING,
     "memcpy memmove memset memcmp memcmpeq memchr memrchr mempcpy memmem "
     "rawmemchr bcopy bzero strlen strnlen strcmp strncmp strcasecmp strncasecmp "
     "strcpy strncpy stpcpy stpncpy strcat strncat strchr strchrnul strrchr strstr "
     "strspn strcspn strpbrk strtok strdup strndup strcoll strto[dfl] strtoul "
     "strtoll strtoull wcslen wcscmp wmemset wmemcmp wmemchr"},
    {CATEGORY_MEMORY, "malloc calloc realloc free cfree memalign posix_memalign aligned_alloc "
                      "mmap mmap64 munmap mremap madvise mprotect brk sbrk"},
    {CATEGORY_IO,
     "read write pread pwrite pread64 pwrite64 readv writev preadv pwritev open open64 "
     "openat openat64 close lseek lseek64 fsync fdatasync ftruncate fopen fopen64 "
     "fclose fread fwrite fflush fseek ftell fgets fputs fputc fgetc getc putc puts "
     "getline getdelim printf fprintf vfprintf fscanf"},
    {CATEGORY_MATH, "sin cos tan sincos asin acos atan atan2 sinh cosh tanh exp exp2 expm1 log "
                    "log2 log10 log1p pow sqrt cbrt hypot erf erfc fmod sinf cosf tanf sincosf "
                    "expf logf powf"},
    {0},
};

/* Broader patterns, which are applied only to functions of the C library. */
static const struct category_rule c_library_rules[] = {
    {CATEGORY_PTHREAD, "*pthread* *futex* *lll_* sem_* *new_sem_* thrd_* mtx_* cnd_* start_thread "
                       "*nptl* *condvar*"},
    {CATEGORY_MEMORY, "*alloc* tcache_* arena_* *_heap heap_* systrim *morecore m*map_chunk"},
    {CATEGORY_IO, "*IO_* *printf* *scanf* *_unlocked new_do_write *dir *dir64 *flow aio_* __mpn_* "
                  "hack_digit _itoa*"},
    {CATEGORY_STRING, "mem* str* wcs* wmem* mb* __mem* __str* __wcs* ____str* __gconv* ato[fil]"},
    {0},
};

static bool apply_rules(const struct category_rule *rules, const char *name,
                        enum category *category)
{
    for (; rules->patterns; rules++) {
        if (patterns_match(rules->patterns, name)) {
            *category = rules->category;
            return true;
        }
    }
    return false;
}

static enum category library_category(enum library_kind kind)
{
    switch (kind) {
    case LIBRARY_NONE:
        return CATEGORY_BINARY;
    case LIBRARY_MPI:
    case LIBRARY_MPI_SUPPORT:
        return CATEGORY_MPI;
    case LIBRARY_GPU:
        return CATEGORY_GPU;
    case LIBRARY_OPENMP:
        return CATEGORY_OMP;
    case LIBRARY_PTHREAD:
        return CATEGORY_PTHREAD;
    case LIBRARY_C:
    case LIBRARY_LOADER:
    case LIBRARY_SYSTEM:
        return CATEGORY_SYSTEM;
    case LIBRARY_C_MATH:
    case LIBRARY_MATH:
        return CATEGORY_MATH;
    case LIBRARY_IO:
        return CATEGORY_IO;
    case LIBRARY_ALLOCATOR:
        return CATEGORY_MEMORY;
    case LIBRARY_GENERAL:
    case LIBRARY_UNKNOWN:
        break;
    }
    return CATEGORY_OTHERS;
}

enum category module_category(const char *module_name)
{
    return library_category(library_kind(module_name));
}

bool module_is_c_runtime(const char *module_name)
{
    enum library_kind kind = library_kind(module_name);
    return kind == LIBRARY_C || kind == LIBRARY_PTHREAD || kind == LIBRARY_C_MATH ||
           kind == LIBRARY_LOADER;
}

/* "memmove" for "__memmove_avx_unaligned_erms" and "read" for "__libc_read". */
static char *standard_name(const char *symbol)
{
    if (!g_str_has_prefix(symbol, "__") || strstr(symbol, "_MOD_"))
        return g_strdup(symbol);
    symbol += strspn(symbol, "_");
    if (g_str_has_prefix(symbol, "libc_"))
        symbol += strlen("libc_");
    return g_strndup(symbol, strcspn(symbol, "_"));
}

enum category function_category(const char *module_name, const char *symbol)
{
    enum library_kind kind = library_kind(module_name);
    enum category category = library_category(kind);
    bool is_c_library = kind == LIBRARY_C || kind == LIBRARY_PTHREAD;
    bool is_mixed = is_c_library || category == CATEGORY_BINARY || category == CATEGORY_OTHERS;
    if (!symbol || strchr(symbol, '@'))
        return category;
    if (patterns_match(pool_waits, symbol))
        return CATEGORY_PTHREAD;
    if (!is_mixed)
        return category;
    g_autofree char *mpi_call = function_mpi_call(module_name, symbol);
    if (mpi_call)
        return CATEGORY_MPI;
    g_autofree char *standard = standard_name(symbol);
    if (apply_rules(reserved_rules, symbol, &category) ||
        apply_rules(standard_rules, standard, &category) || !is_c_library ||
        apply_rules(c_library_rules, symbol, &category))
        return category;
    return c_function_is_io_call(symbol) ? CATEGORY_IO : category;
}

static void remove_suffix(char *text, const char *suffix)
{
    if (g_str_has_suffix(text, suffix))
        text[strlen(text) - strlen(suffix)] = '\0';
}

char *function_mpi_call(const char *module_name, const char *symbol)
{
    if (!symbol || strpbrk(symbol, "@."))
        return NULL;
    /* Open MPI's MPI_Finalize jumps to this function, and so leaves no frame of its own. */
    if (g_str_equal(symbol, "ompi_mpi_finalize"))
        return g_strdup("MPI_Finalize");
    /* The standard reserves "MPI_", but a program may call a function of its own "mpi_setup". */
    if (!patterns_match("MPI_[A-Z][a-z_]* PMPI_[A-Z]*", symbol) &&
        !(patterns_match("mpi_?* pmpi_?* pmpir_?* MPI_?* ompi_?*_f", symbol) &&
          module_category(module_name) == CATEGORY_MPI))
        return NULL;
    g_autofree char *call = g_ascii_strdown(strchr(symbol, '_') + 1, -1);
    static const char *const suffixes[] = {"_", "_", "_large", "_f08ts", "_f08", "_f"};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
        remove_suffix(call, suffixes[i]);
    call[0] = g_ascii_toupper(call[0]);
    return g_strconcat("MPI_", call, NULL);
}
