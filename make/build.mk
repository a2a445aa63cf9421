# Compiles the programs into $(BUILD), laid out as they are installed.

ANALYZER := $(BUILD)/bin/lprof-h5
COLLECTOR := $(BUILD)/libexec/lprof/lprof-collector
KNOWN_ANSWERS := $(BUILD)/libexec/lprof/lprof-known-answers
PLUGIN := $(BUILD)/lib/slurm/lprof.so

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
	-Wwrite-strings -Wundef -Wvla -Wpointer-arith $(if $(WERROR),-Werror)
# compat/ stands in front of the libraries' headers, and adds what their older releases lack.
LPROF_CPPFLAGS := -I. -I$(BUILD)/generated -D_GNU_SOURCE -DH5_USE_110_API \
	-DLPROF_VERSION='"$(VERSION)"' -Icompat $(LIBRARY_CFLAGS)
LPROF_CFLAGS := -std=gnu11 -fPIC -fvisibility=hidden $(WARNINGS)
LINK = $(CC) $(CFLAGS) $(LDFLAGS) $(LIBRARY_LDFLAGS) $(call run_path_flags,$(RUN_PATH)) \
	-Wl,--as-needed

SHARED_LIBS = -lglib-2.0 -lelf -lZydis -lxxhash -lzstd $(LDLIBS) -lm -ldl -pthread
COLLECTOR_LIBS = -lunwind-generic -lunwind -lhwloc -ldw $(SHARED_LIBS)
ANALYZER_LIBS = $(HDF5_LIBS) -ldeflate -llzma -ldw -liberty -ljansson $(SHARED_LIBS)

sources = $(sort $(shell find $(1) -name '*.c'))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

# Everything but the entry points is one archive, so each program links only the files that it uses.
LIBRARY := $(BUILD)/liblprof.a
LIBRARY_FOLDERS := common launch spool binary collector h5schema analyzer
LIBRARY_SOURCES := $(filter-out %/main.c,$(call sources,$(LIBRARY_FOLDERS)))

.PHONY: all clean
all: $(ANALYZER) $(COLLECTOR) $(KNOWN_ANSWERS)

$(BUILD)/obj/%.o: %.c VERSION | $(REGISTRIES)
	@mkdir -p $(@D)
	$(CC) $(LPROF_CPPFLAGS) $(CPPFLAGS) $(LPROF_CFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(LIBRARY): $(call objects,$(LIBRARY_SOURCES))
	@rm -f $@
	$(AR) qcsT $@ $^

$(ANALYZER): $(BUILD)/obj/analyzer/main.o $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $^ $(ANALYZER_LIBS) -o $@

$(COLLECTOR): $(BUILD)/obj/collector/main.o $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $^ $(COLLECTOR_LIBS) -o $@

# Its answers hold only for optimised code with no sanitizer.
$(KNOWN_ANSWERS): override CFLAGS += -O2 -fno-sanitize=all
$(KNOWN_ANSWERS): $(BUILD)/obj/analyzer/commands/doctor/known_answers/main.o
	@mkdir -p $(@D)
	$(LINK) -rdynamic $^ -pthread -o $@

# The plugin links libc alone: Slurm's daemons load it as root.
$(PLUGIN): private RUN_PATH = $(PLUGIN_RUN_PATH)
$(PLUGIN): $(call objects,$(call sources,spank)) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -shared $^ -ldl -o $@

UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/test_*.c))
UNIT_SUPPORT := $(call objects,$(wildcard tests/unit/support/*.c))
$(UNIT_TESTS): $(BUILD)/tests/%: $(BUILD)/obj/tests/unit/%.o $(UNIT_SUPPORT) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $^ $(ANALYZER_LIBS) $(COLLECTOR_LIBS) -lcmocka -o $@

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
