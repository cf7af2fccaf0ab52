# Installing, packing and cleaning.

.PHONY: install install-mpi link-with-kept uninstall dist clean

# Lists what was installed, so that removing it needs neither a build nor the same variables.
MANIFEST := share/ranktap/installed-files
INSTALLED = $(PRODUCTS:$(BUILD)/%=%)

# Removes the files that standard input names, and those of ranktap's own folders that this empties.
REMOVE_FILES = while IFS= read -r file; do \
	    rm -f -- "$$file"; \
	    case $$file in (*ranktap*/__init__.py) rm -rf -- "$${file%/*}/__pycache__";; esac; \
	    while file=$$(dirname -- "$$file"); case $$file in (*ranktap*) true;; (*) false;; esac; do \
	        [ ! -d "$$file" ] || rmdir --ignore-fail-on-non-empty -- "$$file"; \
	    done; \
	done

# install(1) replaces a file and does not write into it, so running jobs keep their library.
copy_files = set -e; for file in $(1); do \
	    if [ -L "$(BUILD)/$$file" ]; then \
	        ln -sfn "$$(readlink "$(BUILD)/$$file")" "$(DESTDIR)$(PREFIX)/$$file"; continue; \
	    fi; \
	    if [ -x "$(BUILD)/$$file" ]; then mode=755; else mode=644; fi; \
	    install -D -m $$mode "$(BUILD)/$$file" "$(DESTDIR)$(PREFIX)/$$file"; \
	done

# Back ends share structures with the rest of the library, so all must come from one source.
FINGERPRINT := $(LIB)/ranktap/source-fingerprint
PRODUCTS += $(BUILD)/$(FINGERPRINT)
all: $(BUILD)/$(FINGERPRINT)
$(BUILD)/$(FINGERPRINT): $(SHARED_LIBRARY)
	@$(print_fingerprint) >$@
print_fingerprint = find lib include -type f -name '*.[ch]' | LC_ALL=C sort | xargs cat | cksum

# What only an earlier installation had is removed, or a part that is left out now would still load.
install: all
	@$(call copy_files,$(INSTALLED))
	@set -e; cd "$(DESTDIR)$(PREFIX)/"; list=$$(printf '%s\n' $(INSTALLED) $(MANIFEST)); \
	    [ ! -f $(MANIFEST) ] || grep -vxF "$$list" $(MANIFEST) | $(REMOVE_FILES); \
	    echo "$$list" >$(MANIFEST); chmod 644 $(MANIFEST)
	@echo "Installed in $(DESTDIR)$(PREFIX)"

# Adds MPICC's back ends to an installed tree, and keeps those that it has.
install-mpi:
	@$(print_fingerprint) | cmp -s - "$(DESTDIR)$(PREFIX)/$(FINGERPRINT)" || { echo "$(DESTDIR)$(PREFIX)/$(LIB) has no ranktap" \
	    "that was installed from this source. Check PREFIX and LIBDIR, or run 'make install' with all MPIs in MPICC." >&2; exit 1; }
	@set -e; mkdir -p $(KEPT); \
	    names=$$(sed -n 's,.*/ranktap/mpi/\(.*\)/backend\.o$$,\1,p' "$(DESTDIR)$(PREFIX)/$(MANIFEST)" | xargs); \
	    for name in $$names; do cp "$(DESTDIR)$(PREFIX)/$(LIB)/ranktap/mpi/$$name/backend.o" $(KEPT)/$$name.o; done; \
	    $(MAKE) --no-print-directory link-with-kept KEPT_BACKENDS="$$names" MPICC='$(foreach name,$(BACKENDS),$(MPICC_$(name)))'

ADDED := $(filter $(BUILD)/$(LIB)/ranktap/mpi/%,$(PRODUCTS))
link-with-kept: $(ADDED) $(SHARED_LIBRARY)
	@$(call copy_files,$(^:$(BUILD)/%=%))
	@cd "$(DESTDIR)$(PREFIX)/" && for file in $(ADDED:$(BUILD)/%=%); do \
	    grep -qxF $$file $(MANIFEST) || echo $$file >>$(MANIFEST); done
	@echo "$(DESTDIR)$(PREFIX) now serves $(strip $(LINKED_BACKENDS))"

uninstall:
	@[ -f "$(DESTDIR)$(PREFIX)/$(MANIFEST)" ] || \
	    { echo "ranktap is not installed in $(DESTDIR)$(PREFIX): there is no $(MANIFEST). Set PREFIX." >&2; exit 1; }
	@set -e; cd "$(DESTDIR)$(PREFIX)/"; cat $(MANIFEST) | $(REMOVE_FILES)
	@echo "Removed from $(DESTDIR)$(PREFIX)"

DIST := ranktap-$(VERSION)
dist:
	tar -czf $(DIST).tar.gz --transform 's,^,$(DIST)/,' --owner=0 --group=0 --exclude=__pycache__ \
	    Makefile README COPYING lib include config bin test share .ci .clang-format .clang-tidy .ruff.toml

clean:
	rm -rf $(BUILD)
