# Where the libraries are: known to pkg-config, or in the compiler's search path.

# Each is asked for alone, because distributions differ in which of them have a .pc file.
PC_NAMES := glib-2.0 hdf5 hwloc libdw libelf libunwind capstone jansson libdeflate liblzma \
	libxxhash libzstd zydis
PC_FLAGS := $(shell for name in $(PC_NAMES); do \
	$(PKG_CONFIG) --cflags-only-I --libs-only-L $$name; done 2>/dev/null)
unique = $(if $(1),$(firstword $(1)) $(call unique,$(filter-out $(firstword $(1)),$(1))))

# The compiler's own folders are left out, to keep their order. Capstone names the folder that its
# header is in, and we include <capstone/capstone.h>.
LIBRARY_CFLAGS := $(patsubst -I%,-isystem %,$(call unique,$(filter-out %/usr/include %-linux-gnu, \
	$(patsubst %/capstone,%,$(filter -I%,$(PC_FLAGS))))))
LIBRARY_LDFLAGS := $(call unique,$(filter -L%,$(PC_FLAGS)))

# $(call link_flags,VARIABLE,QUESTION,LIBRARIES) asks once, when the first program is linked.
link_flags = $(eval $(1) := $$(shell tools/link-flags $(2) $$(CC) $$(LDFLAGS) $$(LIBRARY_LDFLAGS) \
	-Wl,--no-as-needed $(3)))$($(1))
HDF5_LIBS = $(call link_flags,HDF5_LIBS,hdf5)
RUN_PATH = $(call link_flags,RUN_PATH,run-path,$(ANALYZER_LIBS) $(COLLECTOR_LIBS) -lcapstone -lpfm)
PLUGIN_RUN_PATH = $(call link_flags,PLUGIN_RUN_PATH,run-path,-lpfm)

# DT_RPATH, unlike DT_RUNPATH, also serves the libraries' own libraries, and comes before the
# LD_LIBRARY_PATH of a job that has loaded another HDF5.
run_path_flags = $(if $(1),-Xlinker --disable-new-dtags -Xlinker -rpath='$(1)')
