# `make bench`: lprof beside perf. BENCH narrows it, as in BENCH='lammps start --seconds=10'.

BENCH ?=
BENCH_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard bench/*.c))

$(BENCH_PROGRAMS): $(BUILD)/%: $(BUILD)/obj/%.o $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $^ $(ANALYZER_LIBS) -o $@

.PHONY: bench bench-programs
bench-programs: all $(BENCH_PROGRAMS)

bench:
	@tools/install-packages build plugin demo bench
	@$(MAKE) -s $(PARALLEL) bench-programs
	@python3 bench/run.py $(BUILD) $(BENCH)
