# Installing, packing and cleaning.

.PHONY: install dist clean

# install(1) replaces a file and does not write into it, so running jobs keep their library.
install: all
	@set -e; for file in $(PRODUCTS:$(BUILD)/%=%); do \
	    if [ -x "$(BUILD)/$$file" ]; then mode=755; else mode=644; fi; \
	    install -D -m $$mode "$(BUILD)/$$file" "$(DESTDIR)$(PREFIX)/$$file"; \
	done
	@echo "Installed in $(DESTDIR)$(PREFIX)"

DIST := ranktap-$(VERSION)
dist:
	tar -czf $(DIST).tar.gz --transform 's,^,$(DIST)/,' --owner=0 --group=0 --exclude=__pycache__ \
	    Makefile README COPYING lib include config bin test share .ci .clang-format .clang-tidy .ruff.toml

clean:
	rm -rf $(BUILD)
