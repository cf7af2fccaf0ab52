# Installing, packing and cleaning.

.PHONY: install uninstall dist clean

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
# What only an earlier installation had is removed, or a part that is left out now would still load.
install: all
	@set -e; for file in $(INSTALLED); do \
	    if [ -L "$(BUILD)/$$file" ]; then \
	        ln -sfn "$$(readlink "$(BUILD)/$$file")" "$(DESTDIR)$(PREFIX)/$$file"; continue; \
	    fi; \
	    if [ -x "$(BUILD)/$$file" ]; then mode=755; else mode=644; fi; \
	    install -D -m $$mode "$(BUILD)/$$file" "$(DESTDIR)$(PREFIX)/$$file"; \
	done
	@set -e; cd "$(DESTDIR)$(PREFIX)/"; list=$$(printf '%s\n' $(INSTALLED) $(MANIFEST)); \
	    [ ! -f $(MANIFEST) ] || grep -vxF "$$list" $(MANIFEST) | $(REMOVE_FILES); \
	    echo "$$list" >$(MANIFEST); chmod 644 $(MANIFEST)
	@echo "Installed in $(DESTDIR)$(PREFIX)"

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
