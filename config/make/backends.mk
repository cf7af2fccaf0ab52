# lib/job/mpi is compiled once for each MPI, in $(BUILD)/mpi/NAME, and by CC like all the rest.
# lib/job/backends/backends.h says how the copies share one library.

BACKEND_SOURCES := $(filter-out %/keep.c,$(wildcard lib/job/mpi/*.c))
GENERATED_HEADERS := mpi_functions.h mpi_wrappers.h mpi_build.h
backend_symbol = backend_$(subst -,_,$(subst .,_,$(1)))
backend_folder = $(BUILD)/$(LIB)/ranktap/mpi/$(1)

# Entries must be plain jumps, whatever CFLAGS says.
ENTRY_FLAGS := $(call known_flags,-O2 -fno-lto -fno-sanitize=all -fno-stack-protector)
# A lean wrapper must jump to the general one, or that would take it for the call's site.
# Packing neighbouring counters into vectors takes more instructions than it saves.
BACKEND_FLAGS := $(call known_flags,-foptimize-sibling-calls -fno-tree-slp-vectorize)
# Entries are slow to compile and never sanitized, so a build may borrow them from another.
ENTRIES_FROM ?= $(BUILD)

# $(call backend_rules,NAME,FOLDER)
define backend_rules
HEADERS_$(1) := $(addprefix $(2)/,$(GENERATED_HEADERS))
COMPILE_$(1) = $$(CC) -I$(2) $(MPI_FLAGS_$(1)) $$(COMPILE_FLAGS) $(BACKEND_FLAGS)
# The slowest come first, so that a parallel build does not end by waiting for them.
OBJECTS_$(1) := $(2)/mpi_wrappers.o $(ENTRIES_FROM)/mpi/$(1)/mpi_entries.o $(BACKEND_SOURCES:lib/job/mpi/%.c=$(2)/%.o)

$(2)/mpi_build.h: config/describe-mpi
	@mkdir -p $$(@D)
	$$(call say,GEN)READELF='$(READELF)' config/describe-mpi header $(MPICC_$(1)) $(1) >$$@

$(2)/mpi.i: $(2)/mpi_build.h $$(SETTINGS)
	$$(call say,GEN)echo '#include <mpi.h>' | $$(CC) $(MPI_FLAGS_$(1)) -E -x c - >$$@

$(addprefix $(2)/,mpi_functions.h mpi_wrappers.h mpi_entries.c mpi_wrappers.c): \
        $(sort $(wildcard lib/job/mpi/*.awk)) $(sort $(wildcard lib/job/mpi/*rules.txt)) $(2)/mpi.i
	$$(call say,GEN)$(AWK) -v part=$$(@F) $$(patsubst %.awk,-f %.awk,$$^) >$$@

$(2)/%.o: lib/job/mpi/%.c $$(HEADERS_$(1)) | $(MODE_LIST) $(LAYOUT)
	$$(call say,CC)$$(COMPILE_$(1)) -c $$< -o $$@

$(2)/library-static.o: lib/job/mpi/library.c $$(HEADERS_$(1))
	$$(call say,CC)$$(COMPILE_$(1)) -DRANKTAP_STATIC -c $$< -o $$@

$(2)/mpi_wrappers.o: $(2)/mpi_wrappers.c $$(HEADERS_$(1))
	$$(call say,CC)$$(COMPILE_$(1)) -c $$< -o $$@

$(2)/mpi_entries.o: $(2)/mpi_entries.c $$(HEADERS_$(1))
	$$(call say,CC)$$(COMPILE_$(1)) $(ENTRY_FLAGS) -c $$< -o $$@

# One object with one name that others can see.
$(2)/backend-whole.o: $$(OBJECTS_$(1))
	$$(call say,LINK)$(LD) -r -d $$^ -o $$@
	@$(OBJCOPY) --redefine-sym this_backend=$(call backend_symbol,$(1)) \
	    --keep-global-symbol=$(call backend_symbol,$(1)) $$@

# The installed tree keeps it, so that `make install-mpi` can link the library again with one more.
$(call backend_folder,$(1))/backend.o: $(2)/backend-whole.o
	@mkdir -p $$(@D)
	@$(OBJCOPY) --strip-debug $$< $$@

# One object whose inner names are local, so that none can clash with the program's. A mode.mk
# may add exported names to SHARED_ONLY_SYMBOLS.
$(call backend_folder,$(1))/libranktap.a: $$(filter-out %/library.o,$$(OBJECTS_$(1))) $(2)/library-static.o \
        $(ARCHIVE_OBJECTS) $(CORE) | $(BUILD)/$(LIB)/ranktap/fortran.a
	@mkdir -p $$(@D)
	$$(call say,LINK)$(LD) -r -d $$^ -o $(2)/ranktap.o
	@$(OBJCOPY) --localize-hidden $$(SHARED_ONLY_SYMBOLS:%=--localize-symbol=%) $(2)/ranktap.o
	@rm -f $$@
	@$(AR) qcs $$@ $(2)/ranktap.o $$(FORTRAN_OBJECT)
	@rm $(2)/ranktap.o

PRODUCTS += $(addprefix $(call backend_folder,$(1))/,backend.o libranktap.a)
endef
$(foreach name,$(BACKENDS),$(eval $(call backend_rules,$(name),$(BUILD)/mpi/$(name))))

PRODUCTS += $(BUILD)/$(LIB)/libranktap.a
$(BUILD)/$(LIB)/libranktap.a: FORCE | $(call backend_folder,$(firstword $(BACKENDS)))/libranktap.a
	@ln -sfn ranktap/mpi/$(firstword $(BACKENDS))/libranktap.a $@

# KEPT_BACKENDS are those that `make install-mpi` has taken from an installed tree. They come first.
KEPT := $(BUILD)/kept
LINKED_BACKENDS := $(KEPT_BACKENDS) $(filter-out $(KEPT_BACKENDS),$(BACKENDS))
BACKEND_OBJECTS := $(foreach name,$(LINKED_BACKENDS), \
    $(if $(filter $(name),$(BACKENDS)),$(BUILD)/mpi/$(name)/backend-whole.o,$(KEPT)/$(name).o))

# The file changes only when the list does.
$(BACKEND_LIST): export list := \#define EACH_BACKEND(X) $(foreach name,$(LINKED_BACKENDS),X($(call backend_symbol,$(name))))
$(BACKEND_LIST): FORCE
	@mkdir -p $(@D)
	@echo "$$list" | cmp -s - $@ || echo "$$list" >$@

$(OBJ)/lib/job/backends/backends.o $(OBJ)/lib/job/backends/backends-static.o: | $(BACKEND_LIST)

$(GENERATED)/mpi_exported.c: lib/job/backends/exported.awk lib/job/backends/exported.txt
	@mkdir -p $(@D)
	$(call say,GEN)LC_ALL=C sort $(word 2,$^) | $(AWK) -f $< >$@

$(OBJ)/mpi_exported.o: $(GENERATED)/mpi_exported.c $(SETTINGS)
	$(call say,CC)$(CC) $(COMPILE_FLAGS) $(ENTRY_FLAGS) -c $< -o $@
