# Installing, packing and cleaning.

.PHONY: clean
clean:
	rm -rf $(BUILD)
