# The Global Arrays wrappers, built where GA's headers are. GA_CFLAGS=-I... finds another GA's.

GA_SOURCES := $(wildcard lib/modes/ga/wrap/*.c)
GA_FOUND := $(shell $(CC) $(GA_CFLAGS) -include ga-papi.h -E -x c /dev/null >/dev/null 2>&1 && echo yes)
ifeq ($(call part,ga,$(GA_FOUND),the compiler does not find ga-papi.h; see GA_CFLAGS),yes)
HAS_GA := yes
PRODUCTS += $(BUILD)/$(LIB)/libranktap-ga.a $(BUILD)/$(LIB)/pkgconfig/ranktap-ga.pc
PLUGIN_FLAGS += $(GA_CFLAGS)
$(call objects,$(GA_SOURCES)): SOURCE_FLAGS += $(GA_CFLAGS)

# One object whose inner names are local, so that none can clash with the program's.
$(OBJ)/ranktap-ga.o: $(call objects,$(GA_SOURCES)) $(OBJ)/lib/base/hash.o
	$(call say,LINK)$(LD) -r -d $^ -o $@
	@$(OBJCOPY) --localize-hidden $@

$(BUILD)/$(LIB)/libranktap-ga.a: $(OBJ)/ranktap-ga.o
	@mkdir -p $(@D)
	@rm -f $@
	$(call say,AR)$(AR) qcs $@ $<

$(BUILD)/$(LIB)/pkgconfig/ranktap-ga.pc: lib/modes/ga/ranktap-ga.pc.in lib/modes/ga/wrap/wrappers.c Makefile $(LAYOUT)
	@mkdir -p $(@D)
	@wraps=$$(sed -n 's/^WRAP([A-Za-z]*, \([a-z0-9_]*\)).*/,--wrap=pnga_\1/p' $(word 2,$^) | tr -d '\n'); \
	    sed "$(FILL_IN); s/@WRAPS@/$$wraps/" $< >$@

# GA_LIBS are GA's own libraries; the default is Debian's, for MPICH.
GA_LIBS ?= -lga-mpich -larmci-mpich -lscalapack-mpich -llapack -lblas -lgfortran -lm
check-jobs: export GA_LIBS := $(GA_LIBS)

.PHONY: bench-ga
bench: bench-ga
bench-ga: all
	@mkdir -p $(BUILD)/bench
	@$(OBJCOPY) $(foreach name,get nbget nbwait,--redefine-sym __real_pnga_$(name)=passed_$(name)) \
	    $(OBJ)/ranktap-ga.o $(BUILD)/bench/wrappers.o
	@if $(MPICC) $(SOURCE_FLAGS) $(GA_CFLAGS) -O2 test/bench/ga_overhead.c $(BUILD)/bench/wrappers.o \
	    -o $(BUILD)/bench/ga_overhead \
	    $$(PKG_CONFIG_PATH=$(abspath $(BUILD))/$(LIB)/pkgconfig $(PKG_CONFIG) --libs ranktap-ga) \
	    $(GA_LIBS) 2>$(BUILD)/bench/ga.log; then test/bench/ga $(abspath $(BUILD))/bench/ga_overhead; \
	else echo 'Global Arrays is not measured: see GA_LIBS and $(BUILD)/bench/ga.log'; fi
else
UNLINTED += $(GA_SOURCES) test/ga/% test/bench/ga_overhead.c
endif
